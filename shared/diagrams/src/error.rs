/// Why there is no drawing. Each message says what would be accepted instead.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Mermaid or FSL source that does not parse. Lines count from 1.
    #[error("line {line}: {message}")]
    Syntax { line: usize, message: String },
    /// Input that describes no diagram of the kind asked for.
    #[error("{0}")]
    Invalid(String),
    /// A sound diagram that would not be legible as text.
    #[error("{reason}. Instead: {fallbacks}")]
    Illegible { reason: String, fallbacks: &'static str },
}

impl Error {
    /// Says which argument held the source, if this is a syntax error.
    pub fn within(self, argument: &str) -> Self {
        if matches!(self, Self::Syntax { .. }) { Self::Invalid(format!("`{argument}`, {self}")) } else { self }
    }

    pub(crate) fn syntax_at(source: &str, offset: usize, message: String) -> Self {
        let line = 1 + source.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        Self::Syntax { line, message }
    }
}
