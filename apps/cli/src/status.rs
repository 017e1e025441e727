use std::io::Write;
use std::time::Duration;

use anstyle::Style;
use anyhow::Result;
use backchannel_brane_server::{Brane, activity};
use backchannel_messages_server::wording::counted;
use backchannel_overview::status::{self, Question, Session, State, Status};
use backchannel_schema::Stamp;
use backchannel_text::{clip, one_line, pad, plain, width};

use crate::App;
use crate::terminal::{BOLD, CYAN, DIM, GREEN, PLAIN, RED, YELLOW, paint, short_session};

const TICK: Duration = Duration::from_millis(500);
const MOST_PATHS: usize = 6;
/// Prose is hard to read in lines any longer.
const WIDEST: usize = 120;

#[derive(clap::Args)]
pub struct Args {
    /// Keep it up to date until interrupted
    #[arg(long, short)]
    watch: bool,
    /// Only the counts, on one line, for a status bar
    #[arg(long, conflicts_with = "json")]
    line: bool,
    /// Print JSON; with --watch, one line for each change
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let brane = Brane::new(&app.home);
    let redraws = args.watch && !args.json && app.terminal.columns.is_some();
    let mut shown = None;
    loop {
        let now = Stamp::now();
        let status = status::read(&app.ledger, &brane, now)?;
        let size = app.terminal.columns.and(terminal_size::terminal_size());
        let lines = match args {
            Args { json: true, watch: false, .. } => return Ok(app.terminal.json(&status)?),
            Args { json: true, .. } => vec![serde_json::to_string(&status)?],
            Args { line: true, .. } => vec![plain(&counts(&status)).into_owned()],
            _ => Sheet::draw(&status, size.map(|(columns, _)| columns.0.into()).or(app.terminal.columns), now),
        };
        let frame = Some((lines, size));
        if let Some((lines, _)) = frame.as_ref().filter(|_| frame != shown) {
            if redraws {
                redraw(app, lines, size.map_or(usize::MAX, |(_, rows)| rows.0.into()))?;
            } else {
                lines.iter().try_for_each(|line| app.terminal.line(line))?;
            }
            app.terminal.flush()?;
        }
        if !args.watch {
            return Ok(());
        }
        shown = frame;
        std::thread::sleep(TICK);
    }
}

/// Paints over the screen, and changes no mode of the terminal, so an interrupt has nothing to put back.
fn redraw(app: &App, lines: &[String], rows: usize) -> std::io::Result<()> {
    let room = if lines.len() < rows { lines.len() } else { rows.saturating_sub(2) };
    let more = (room < lines.len()).then(|| paint(DIM, format!("… {} more lines", lines.len() - room)));
    let mut screen = String::from("\x1b[H");
    for line in lines[..room].iter().chain(&more) {
        screen += &format!("\x1b[2K{}\n", if app.terminal.has_colour { line.into() } else { plain(line) });
    }
    let mut output = std::io::stdout().lock();
    write!(output, "{screen}\x1b[J").and_then(|()| output.flush())
}

/// What needs the person, then what does not. It holds no agent's words, so a status bar may interpret it.
fn counts(status: &Status) -> String {
    let sum = |count: fn(&Session) -> usize| status.sessions.iter().map(count).sum::<usize>();
    let in_state =
        |state: State| (status.sessions.iter().filter(|s| s.state == state).count(), state.as_str(), "", look(state).1);
    let parts = [
        in_state(State::Waiting),
        (sum(|session| session.needs.len()), "need", "s", RED.bold()),
        (sum(|session| session.questions.len()) + status.questions.len(), "question", "s", CYAN),
        (status.unread_mail as usize, "unread", "", CYAN),
        in_state(State::Working),
        in_state(State::Idle),
        in_state(State::Connected),
    ];
    let tell = |(count, word, plural, style): (usize, &str, &str, Style)| {
        paint(style, format!("{} {word}{}", counted(count as u32), if count == 1 { "" } else { plural }))
    };
    let told: Vec<_> = parts.into_iter().filter(|(count, ..)| *count > 0).map(tell).collect();
    if told.is_empty() { "no live sessions".into() } else { told.join(&paint(DIM, " · ")) }
}

fn look(state: State) -> (&'static str, Style) {
    match state {
        State::Waiting => ("◆", YELLOW.bold()),
        State::Working => ("●", GREEN),
        State::Idle | State::Connected => ("○", PLAIN),
    }
}

/// Like `app (main)`.
pub fn place(session: &Session) -> String {
    let project = clip(session.project.as_deref().unwrap_or("a project"), 24);
    session.branch.as_ref().map_or(project.to_string(), |branch| format!("{project} ({})", clip(branch, 24)))
}

/// Its narrative, which `send` and `attach` take, or else its host and the start of its id.
pub fn name(session: &Session) -> String {
    session.narrative.as_ref().map_or_else(|| caller(&session.host, &session.session), ToString::to_string)
}

fn caller(host: &str, session: &str) -> String {
    one_line(&format!("{} {}", clip(host, 16), clip(short_session(session), 16)))
}

/// The full view, as painted lines.
struct Sheet {
    lines: Vec<String>,
    columns: usize,
    label_width: usize,
    now: Stamp,
}

impl Sheet {
    fn draw(status: &Status, columns: Option<usize>, now: Stamp) -> Vec<String> {
        let needs = || status.sessions.iter().flat_map(|session| &session.needs).chain(&status.left_open);
        let label_width = needs().map(|need| format!("need #{}", need.id).len()).fold("question".len(), usize::max);
        let columns = columns.map_or(usize::MAX / 2, |columns| columns.min(WIDEST));
        let mut sheet = Self { lines: Vec::new(), columns, label_width, now };
        sheet.lines.push(counts(status));
        let widest = |cell: fn(&Session) -> String| status.sessions.iter().map(|s| width(&cell(s))).max().unwrap_or(0);
        let widths =
            [widest(place), widest(name), status.sessions.iter().map(|s| width(&sheet.state(s))).max().unwrap_or(0)];
        status.sessions.iter().for_each(|session| sheet.session(session, widths));
        if !status.questions.is_empty() {
            sheet.lines.extend([String::new(), paint(BOLD, "  On the desk")]);
            sheet.questions(&status.questions);
        }
        if !status.left_open.is_empty() {
            sheet.lines.extend([String::new(), paint(BOLD, "  Left open by sessions that have ended")]);
        }
        for need in &status.left_open {
            let who =
                need.project.clone().unwrap_or_else(|| caller(need.host.as_deref().unwrap_or_default(), &need.session));
            let note = format!("{}, {}", one_line(&clip(&who, 33)), sheet.ago(need.at));
            sheet.row((RED, &format!("need #{}", need.id)), PLAIN, &need.text, &note);
        }
        for problem in &status.problems {
            sheet.lines.push(String::new());
            sheet.row((RED, "problem"), PLAIN, problem, "");
        }
        let asks = !status.questions.is_empty() || status.sessions.iter().any(|session| !session.questions.is_empty());
        let hints = [
            needs().next().map(|need| (format!("backchannel answer {} TEXT", need.id), "answers a need")),
            asks.then(|| ("backchannel web".into(), "opens the desk")),
            (status.unread_mail > 0).then(|| ("backchannel messages --ack".into(), "reads your mail")),
        ];
        let hints: Vec<_> = hints.into_iter().flatten().collect();
        let command_width = hints.iter().map(|(command, _)| command.len()).max();
        sheet.lines.extend(command_width.map(|_| String::new()));
        for (command, effect) in &hints {
            sheet.lines.push(paint(DIM, format!("{}  {effect}", pad(command, command_width.unwrap_or(0)))));
        }
        sheet.lines
    }

    fn ago(&self, at: Stamp) -> String {
        activity::ago(self.now.0 - at.0)
    }

    fn state(&self, session: &Session) -> String {
        let doing = if session.state == State::Waiting { "waiting for permission" } else { session.state.as_str() };
        let headless = if session.headless { ", headless" } else { "" };
        format!("{doing} {}{headless}", self.ago(session.since).trim_end_matches(" ago"))
    }

    fn session(&mut self, session: &Session, [places, names, states]: [usize; 3]) {
        let (mark, style) = look(session.state);
        let (mark, state) = (paint(style, mark), paint(style, self.state(session)));
        self.lines.push(String::new());
        if places + names + states + 6 <= self.columns {
            let (place, name) = (paint(BOLD, pad(&place(session), places)), paint(DIM, pad(&name(session), names)));
            self.lines.push(format!("{mark} {place}  {name}  {state}"));
        } else {
            let head = format!("{mark} {}  {}", paint(BOLD, place(session)), paint(DIM, name(session)));
            let whole = format!("{head}  {state}");
            let fits = width(&plain(&whole)) <= self.columns;
            self.lines.extend(if fits { vec![whole] } else { vec![head, format!("  {state}")] });
        }
        if let Some(tool) = &session.tool {
            self.row((YELLOW, "to use"), PLAIN, tool, "");
        }
        for need in &session.needs {
            self.row((RED.bold(), &format!("need #{}", need.id)), BOLD, &need.text, &self.ago(need.at));
        }
        self.questions(&session.questions);
        for answer in &session.undelivered {
            let note = format!("to #{}, not delivered yet", answer.need.id);
            self.row((DIM, "answer"), PLAIN, &one_line(&clip(&answer.text, 200)), &note);
        }
        if let Some(summary) = &session.summary {
            self.row((DIM, "task"), PLAIN, summary, "");
        }
        if let Some(signature) = &session.signature {
            self.row((DIM, "signed"), PLAIN, &signature.text, &self.ago(signature.at));
        }
        if !session.reservations.is_empty() {
            let paths: Vec<_> = session.reservations.iter().take(MOST_PATHS).map(|claim| claim.path.as_str()).collect();
            let more = Some(session.reservations.len() - paths.len()).filter(|more| *more > 0);
            let note = more.map(|more| format!("and {more} more")).unwrap_or_default();
            self.row((DIM, "reserved"), PLAIN, &one_line(&paths.join(", ")), &note);
        }
    }

    fn questions(&mut self, questions: &[Question]) {
        questions.iter().for_each(|question| self.row((CYAN, "question"), BOLD, &question.text, ""));
    }

    /// A label, a text wrapped under its own start, and a quiet note after it.
    fn row(&mut self, (label_style, label): (Style, &str), style: Style, text: &str, note: &str) {
        let indent = self.label_width + 4;
        let room = self.columns.saturating_sub(indent).max(20);
        let options = textwrap::Options::new(room).word_splitter(textwrap::WordSplitter::NoHyphenation);
        let wrapped = textwrap::wrap(text, options);
        let mut lines: Vec<_> = wrapped.iter().map(|line| paint(style, line)).collect();
        match (wrapped.last(), lines.last_mut()) {
            _ if note.is_empty() => {}
            (Some(text), Some(last)) if width(text) + 2 + width(note) <= room => {
                *last += &format!("  {}", paint(DIM, note))
            }
            _ => lines.push(paint(DIM, note)),
        }
        for (index, line) in lines.into_iter().enumerate() {
            let label = if index == 0 {
                paint(label_style, pad(label, self.label_width))
            } else {
                " ".repeat(self.label_width)
            };
            self.lines.push(format!("  {label}  {line}"));
        }
    }
}
