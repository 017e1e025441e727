//! Output that is pleasant on a terminal and plain in a pipe, and questions to the person.

use std::io::{self, BufWriter, IsTerminal, Stdout, Write};

use anstream::AutoStream;
use anstyle::{AnsiColor, Style};
use backchannel_schema::Stamp;
pub use backchannel_text::short_session;
use backchannel_text::{plain, width};
use chrono::Datelike;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const RED: Style = AnsiColor::Red.on_default();
pub const GREEN: Style = AnsiColor::Green.on_default();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const CYAN: Style = AnsiColor::Cyan.on_default();
pub const MAGENTA: Style = AnsiColor::Magenta.on_default();

/// Standard output. Styles are dropped in a pipe and under `NO_COLOR`.
pub struct Terminal {
    output: BufWriter<AutoStream<Stdout>>,
    /// Its width, or `None` in a pipe, where nothing is wrapped.
    pub columns: Option<usize>,
    pub has_colour: bool,
}

/// `text` in a style, with any escapes of its own removed.
pub fn paint(style: Style, text: impl AsRef<str>) -> String {
    format!("{style}{}{style:#}", plain(text.as_ref()))
}

/// A local time, as short as tells it from `now`: `14:05`, `Jan 2 14:05` or `2026-01-02 14:05`.
pub fn short_time(at: Stamp, now: Stamp) -> String {
    let (at, now) = (at.local(), now.local());
    let form = match () {
        () if at.date_naive() == now.date_naive() => "%H:%M",
        () if at.year() == now.year() => "%b %-d %H:%M",
        () => "%Y-%m-%d %H:%M",
    };
    at.format(form).to_string()
}

/// A path with the home directory as `~`.
pub fn short_path(path: &std::path::Path) -> String {
    let inside =
        std::env::home_dir().filter(|home| home.parent().is_some()).and_then(|home| path.strip_prefix(home).ok());
    plain(&inside.map_or(path.into(), |rest| std::path::Path::new("~").join(rest)).to_string_lossy()).into()
}

impl Terminal {
    pub(crate) fn new() -> Self {
        let columns =
            io::stdout().is_terminal().then(|| terminal_size::terminal_size().map_or(80, |(width, _)| width.0.into()));
        let has_colour = AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        Self { output: BufWriter::new(AutoStream::auto(io::stdout())), columns, has_colour }
    }

    /// Prints a line as it is. Stored text must have been through [`paint`] or `plain`.
    pub fn line(&mut self, text: impl AsRef<str>) -> io::Result<()> {
        writeln!(self.output, "{}", text.as_ref())
    }

    /// Prints `text` after `lead`, which may be painted, wrapping it under its own start.
    pub fn hanging(&mut self, lead: &str, style: Style, text: &str) -> io::Result<()> {
        let indent = width(&plain(lead));
        let room = self.columns.map_or(usize::MAX / 2, |columns| columns.saturating_sub(indent).max(20));
        let options = textwrap::Options::new(room).word_splitter(textwrap::WordSplitter::NoHyphenation);
        for (index, line) in textwrap::wrap(&plain(text), options).iter().enumerate() {
            let lead = if index == 0 { lead.to_owned() } else { " ".repeat(indent) };
            self.line(format!("{lead}{}", paint(style, line)))?;
        }
        Ok(())
    }

    pub fn json(&mut self, value: &impl serde::Serialize) -> io::Result<()> {
        // JSON escapes the ASCII controls, but not those that a terminal also obeys.
        let mut text = String::new();
        for c in serde_json::to_string_pretty(value)?.chars() {
            if c > '~' && c.is_control() { text += &format!("\\u{:04x}", c as u32) } else { text.push(c) }
        }
        self.line(text)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }

    /// Whether there is somebody to answer a question.
    pub fn can_ask(&self) -> bool {
        io::stdin().is_terminal() && self.columns.is_some()
    }

    /// Whether what this command does may be recorded as the person's own act: a terminal, and not an agent's shell.
    pub fn is_person(&self) -> bool {
        io::stdin().is_terminal() && !backchannel_hosts::in_agent_shell()
    }

    /// Asks for a line. The end of input is an error, not an answer.
    pub fn ask(&mut self, question: &str) -> io::Result<String> {
        write!(self.output, "{question} ")?;
        self.flush()?;
        let mut answer = String::new();
        match io::stdin().read_line(&mut answer)? {
            0 => Err(io::Error::other("no answer was given")),
            _ => Ok(answer.trim().to_owned()),
        }
    }

    /// Asks before something that can't be undone, unless `--yes` was given. With nobody to ask, that is an error.
    pub fn approve(&mut self, question: &str, yes: bool) -> io::Result<bool> {
        match (yes, self.can_ask()) {
            (true, _) => Ok(true),
            (_, true) => self.confirm(question, false),
            _ => Err(io::Error::other(format!("{question} There is no terminal to ask on; pass --yes to go ahead"))),
        }
    }

    pub fn confirm(&mut self, question: &str, default: bool) -> io::Result<bool> {
        loop {
            match self.ask(&format!("{question} [{}]", if default { "Y/n" } else { "y/N" }))?.to_lowercase().as_str() {
                "" => return Ok(default),
                "y" | "yes" => return Ok(true),
                "n" | "no" => return Ok(false),
                _ => {}
            }
        }
    }
}
