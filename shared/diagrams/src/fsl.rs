//! The one-line notation for state machines: `off 'flip' -> on -> off;`.
//!
//! [`parse`] reads back whatever [`write`] prints.

use std::fmt::Write;

use crate::Error;

/// One arrow of a state machine.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    pub from: String,
    pub to: String,
    pub action: Option<String>,
}

/// Transitions as statements on one line, with the first mention of `active` between `**`.
pub fn write(transitions: &[Transition], mut active: Option<&str>) -> String {
    let mut name = |out: &mut String, state: &str| {
        let stars = if active.take_if(|active| *active == state).is_some() { "**" } else { "" };
        let _ = if needs_quotes(state) {
            write!(out, "{stars}\"{}\"{stars}", state.replace('\\', "\\\\").replace('"', "\\\""))
        } else {
            write!(out, "{stars}{state}{stars}")
        };
    };
    let mut out = String::new();
    let mut last = None;
    for Transition { from, to, action } in transitions {
        if last != Some(from) {
            out.push_str(if last.is_some() { "; " } else { "" });
            name(&mut out, from);
        }
        if let Some(action) = action {
            let _ = write!(out, " '{action}'");
        }
        out.push_str(" -> ");
        name(&mut out, to);
        last = Some(to);
    }
    out.push_str(if last.is_some() { ";" } else { "" });
    out
}

fn needs_quotes(name: &str) -> bool {
    name.is_empty() || name.contains("->") || name.contains(|c: char| c.is_whitespace() || "'\"*;\\".contains(c))
}

/// The transitions of `source`, in order. The `**` round a name is dropped, and the last `;` may be left out.
pub fn parse(source: &str) -> Result<Vec<Transition>, Error> {
    let mut reader = Reader { source, rest: source.trim_start_matches('\u{feff}').trim_start() };
    let mut transitions = Vec::new();
    loop {
        let mut from = reader.name()?;
        loop {
            let action = reader.action()?;
            reader.expect("->")?;
            let to = reader.name()?;
            transitions.push(Transition { from: std::mem::replace(&mut from, to.clone()), to, action });
            if reader.eat(";") || reader.rest.is_empty() {
                break;
            }
        }
        if reader.rest.is_empty() {
            return Ok(transitions);
        }
    }
}

struct Reader<'a> {
    source: &'a str,
    rest: &'a str,
}

impl Reader<'_> {
    fn advance(&mut self, bytes: usize) {
        self.rest = self.rest[bytes..].trim_start();
    }

    fn eat(&mut self, token: &str) -> bool {
        let found = self.rest.starts_with(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    fn expect(&mut self, token: &str) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { Err(self.wanted(&format!("`{token}`"))) }
    }

    fn wanted(&self, what: &str) -> Error {
        let found = match self.rest.split_whitespace().next() {
            Some(word) => format!("`{}`", backchannel_text::clip(&backchannel_text::plain(word), 20)),
            None => "the end".to_owned(),
        };
        let message = format!("expected {what} but found {found}; FSL looks like: off 'flip' -> on -> off;");
        Error::syntax_at(self.source, self.source.len() - self.rest.len(), message)
    }

    fn name(&mut self) -> Result<String, Error> {
        let starred = self.eat("**");
        let name = if self.rest.starts_with('"') { self.quoted()? } else { self.word()? };
        if starred {
            self.expect("**")?;
        }
        Ok(name)
    }

    fn word(&mut self) -> Result<String, Error> {
        let ends =
            |&(at, c): &(usize, char)| c.is_whitespace() || "'\"*;".contains(c) || self.rest[at..].starts_with("->");
        let end = self.rest.char_indices().find(ends).map_or(self.rest.len(), |(at, _)| at);
        if end == 0 {
            return Err(self.wanted("the name of a state"));
        }
        let word = self.rest[..end].to_owned();
        self.advance(end);
        Ok(word)
    }

    fn quoted(&mut self) -> Result<String, Error> {
        let mut name = String::new();
        let mut chars = self.rest.char_indices().skip(1);
        while let Some((at, c)) = chars.next() {
            match c {
                '"' => {
                    self.advance(at + 1);
                    return Ok(name);
                }
                '\\' => name.extend(chars.next().map(|(_, escaped)| escaped)),
                _ => name.push(c),
            }
        }
        Err(self.wanted("a name with its closing `\"`"))
    }

    /// Actions are written unescaped, so one ends at the first apostrophe that an arrow follows.
    fn action(&mut self) -> Result<Option<String>, Error> {
        let Some(body) = self.rest.strip_prefix('\'') else { return Ok(None) };
        let mut closers = body.match_indices('\'').map(|(at, _)| at);
        let Some(end) = closers.find(|at| body[at + 1..].trim_start().starts_with("->")) else {
            return Err(self.wanted("an action with its closing `'` and then `->`"));
        };
        self.advance(end + 2);
        Ok(Some(body[..end].to_owned()))
    }
}
