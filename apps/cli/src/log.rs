use anstyle::Style;
use anyhow::Result;
use backchannel_brane_server::{Brane, Nid, sessions};
use backchannel_ledger_server::recall::{self, Entry, Filter};
use backchannel_ledger_server::{forecasts, retractions};
use backchannel_schema::Stamp;
use backchannel_schema::standing::Status;
use backchannel_schema::vocabulary::Channel;
use backchannel_text::{one_line, pad};

use crate::App;
use crate::terminal::{BOLD, CYAN, DIM, GREEN, MAGENTA, PLAIN, RED, Terminal, YELLOW, paint, short_session};

#[derive(clap::Args)]
pub struct Args {
    /// Only entries that have all these words
    #[arg(value_name = "WORD")]
    search: Vec<String>,
    /// The same, as an option
    #[arg(long, hide_short_help = true)]
    words: Option<String>,
    /// Only this channel: signature, need, idea, divergence, dissent…
    #[arg(long, short)]
    channel: Option<Channel>,
    /// Only this session: the start of its id, or its narrative as `status` shows it
    #[arg(long, short)]
    session: Option<String>,
    /// Only the project of this name
    #[arg(long, short)]
    project: Option<String>,
    /// From this date or time; or today, yesterday, 3h, 2d, 1w
    #[arg(long, value_name = "WHEN")]
    since: Option<String>,
    /// Up to this date or time
    #[arg(long, value_name = "WHEN")]
    until: Option<String>,
    /// Only entries older than this one
    #[arg(long, value_name = "ID")]
    before: Option<i64>,
    /// How many of the newest to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Show only the entries that take a claim back
    #[arg(long, conflicts_with = "forecasts")]
    retractions: bool,
    /// Show how forecasts have turned out, and which are due
    #[arg(long)]
    forecasts: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let filter = Filter {
        channel: args.channel,
        session: args.session.map(|name| session_named(app, name)),
        project: args.project,
        since: args.since.map(|text| Stamp::parse_since("--since", &text, app.now)).transpose()?,
        until: args.until.map(|text| Stamp::parse_until("--until", &text, app.now)).transpose()?,
        words: Some(args.search.into_iter().chain(args.words).collect::<Vec<_>>().join(" ")),
        before: args.before,
    };
    if args.forecasts {
        let report = app.ledger.peek(|ledger| forecasts::report(ledger, &filter, app.now))?.unwrap_or_default();
        return Ok(if args.json { app.terminal.json(&report) } else { show_forecasts(&mut app.terminal, &report) }?);
    }
    let read = if args.retractions { retractions::page } else { recall::page };
    let page = app.ledger.peek(|ledger| read(ledger, &filter, args.limit as usize, None))?;
    let (never_used, page) = (page.is_none(), page.unwrap_or_default());
    let terminal = &mut app.terminal;
    if args.json {
        return Ok(terminal.json(&page.entries)?);
    }
    match page.entries.first().filter(|_| page.more && terminal.columns.is_some()) {
        Some(oldest) => terminal.line(paint(DIM, format!("Older entries: add --before {}\n", oldest.id)))?,
        None if never_used => eprintln!("Nothing has been recorded yet. `backchannel doctor` checks the set-up."),
        None if page.entries.is_empty() => eprintln!("No entries match."),
        None => {}
    }
    let id_width = page.entries.iter().map(|entry| entry.id.to_string().len() + 1).max().unwrap_or(0);
    let mut last_heading = String::new();
    for entry in &page.entries {
        let at = Stamp::from(entry.at).local();
        let (id, time) = (pad(&format!("#{}", entry.id), id_width), at.format("%H:%M"));
        let who = [entry.project.as_deref(), entry.host.as_deref(), Some(short_session(&entry.session))];
        let who = one_line(&who.into_iter().flatten().collect::<Vec<_>>().join(" · "));
        let label = paint(colour(entry.channel), pad(entry.label(), 12));
        let (style, said) = match entry.status {
            Status::Retracted if terminal.has_colour => (DIM.strikethrough(), entry.said()),
            Status::Retracted => (PLAIN, format!("~~{}~~", entry.said())),
            _ => (PLAIN, entry.said()),
        };
        if terminal.columns.is_none() {
            // One line an entry, whole in itself, for grep.
            let notes: String = notes(entry).iter().map(|(_, note)| format!(" [{note}]")).collect();
            terminal.line(format!("{id} {} {time} {label} {}{notes} ({who})", at.date_naive(), paint(style, said)))?;
            continue;
        }
        let heading = format!("{}  {}", paint(BOLD, at.format("%a %-d %b %Y").to_string()), paint(DIM, who));
        if heading != last_heading {
            terminal.line(format!("{}{heading}", if last_heading.is_empty() { "" } else { "\n" }))?;
            last_heading = heading;
        }
        terminal.hanging(&format!("  {} {label} ", paint(DIM, format!("{id} {time}"))), style, &said)?;
        for (style, note) in notes(entry) {
            terminal.hanging(&" ".repeat(id_width + 22), style, &note)?;
        }
    }
    Ok(())
}

/// A narrative's id stands for its latest session, and any other name for itself.
fn session_named(app: &App, name: String) -> String {
    let latest = |nid| Brane::new(&app.home).store.peek(|db| Ok(sessions::latest(db, &nid)?)).ok()??;
    Nid::parse(&name).and_then(latest).unwrap_or(name)
}

fn colour(channel: Channel) -> Style {
    match channel {
        Channel::Signature | Channel::Checklist => DIM,
        Channel::Need => RED.bold(),
        Channel::Idea => GREEN,
        Channel::Divergence | Channel::Dissent | Channel::Conflict => YELLOW,
        Channel::Confidence | Channel::Unanswerable => CYAN,
        Channel::Pattern | Channel::Load | Channel::Taste => MAGENTA,
    }
}

/// What qualifies the entry, what it is pinned to, and what has become of it.
fn notes(entry: &Entry) -> Vec<(Style, String)> {
    let notes = [
        (DIM, entry.qualifiers().join(" · ")),
        (DIM, entry.anchor().unwrap_or_default()),
        (
            if entry.status == Status::Retracted { RED } else { YELLOW },
            entry.by.map(|by| format!("{} by #{by}", entry.status)).unwrap_or_default(),
        ),
    ];
    notes.into_iter().filter(|(_, note)| !note.is_empty()).map(|(style, note)| (style, one_line(&note))).collect()
}

fn show_forecasts(terminal: &mut Terminal, report: &forecasts::Report) -> std::io::Result<()> {
    let forecasts::Calibration { hits, misses, voids, open, rate } = report.calibration;
    let rate = rate.map_or("No forecast has been scored".into(), |rate| format!("{:.0}% right", rate * 100.0));
    terminal.line(format!(
        "{}: {hits} hit, {misses} missed, {voids} void, {open} open, {} due",
        paint(BOLD, rate),
        report.due_count
    ))?;
    for due in &report.due {
        terminal.hanging(&paint(DIM, format!("  #{} due {} ", due.id, due.resolve_by)), PLAIN, &one_line(&due.text))?;
    }
    Ok(())
}
