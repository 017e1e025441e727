//! `backchannel import self-expression`
//!
//! A [`Source`] reads a snapshot of one of the original's databases. `entries`, `mail`, `settings` and `strikes`
//! translate its rows, and `intake` adds each of them once. Each of our databases is written in one transaction.

mod entries;
mod intake;
mod mail;
mod places;
mod settings;
mod source;
mod strikes;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use backchannel_schema::databases::AUDIO;
use backchannel_schema::{Config, Store};
use intake::{Count, check_retention};
use places::Places;
use serde_json::{Map, json};
use source::Source;

use crate::App;
use crate::terminal::{BOLD, DIM, PLAIN, paint, short_path};

const LOG_FILE: &str = "log.sqlite3";
const AUDIO_FILE: &str = "audio.sqlite3";

/// The tables of the log that are brought, or hold nothing of the person's.
const ACCOUNTED_FOR: [&str; 9] = [
    "entries",
    "turn_context",
    "config",
    "messages",
    "message_reads",
    "notes",
    "note_events",
    "meta",
    "pending_notice",
];

#[derive(clap::Args)]
pub struct Args {
    /// Its data directory [default: $SELF_EXPRESSION_HOME, else ~/.self-expression]
    #[arg(value_name = "DIR")]
    directory: Option<PathBuf>,
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default)]
struct Report {
    counts: Vec<Count>,
    left_behind: Vec<String>,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let directory = args.directory.unwrap_or_else(usual_directory);
    let [log, audio] = [LOG_FILE, AUDIO_FILE].map(|name| Some(directory.join(name)).filter(|path| path.is_file()));
    if log.is_none() && audio.is_none() {
        bail!("there is no {LOG_FILE} in {}; give self-expression's data directory as DIR", directory.display());
    }
    if app.home.path().canonicalize().ok() == Some(directory.canonicalize()?) {
        bail!("{} is Backchannel's own data directory; the two can't share one", directory.display());
    }
    let mut report =
        log.map(|log| bring_log(app, &log)).transpose().context("nothing was imported")?.unwrap_or_default();
    if directory.join("images.sqlite3").exists() {
        report.left_behind.push("images.sqlite3: Backchannel generates no images".into());
    }
    // A fault in the audio log does not cost the person their ledger, nor the news that it has arrived.
    let sounds = audio.map(|audio| bring_audio(app, &audio)).transpose().map(|count| report.counts.extend(count));
    if !report.counts.is_empty() {
        print(app, &directory, &report, args.json)?;
    }
    sounds.context("the audio log was not imported")
}

fn usual_directory() -> PathBuf {
    let named = std::env::var_os("SELF_EXPRESSION_HOME").filter(|name| !name.is_empty());
    named.map_or_else(|| std::env::home_dir().unwrap_or_default().join(".self-expression"), Into::into)
}

fn bring_log(app: &App, path: &Path) -> Result<Report> {
    let source = Source::open(path, "entries")?;
    let mut report = app.ledger.write(|ledger| {
        // Settings come first, so that the privacy keys among them bind the rows that follow.
        let (settings, left_behind) = settings::bring(&source.config()?, ledger, app.now)?;
        let (config, places) = (Config::read(ledger)?, &mut Places::default());
        let mut counts = vec![entries::bring_entries(&source, ledger, &config, places)?];
        counts.push(entries::bring_turns(&source, ledger, &config, places)?);
        counts.extend(mail::bring(&source, ledger, &config, places)?);
        counts.push(settings);
        check_retention(&counts, &config, app.now)?;
        Ok(Report { counts, left_behind })
    })?;
    let others = source.tables.iter().filter(|table| !ACCOUNTED_FOR.contains(&table.as_str()));
    report.left_behind.extend(others.map(|table| format!("the table {table}: it has no place here")));
    Ok(report)
}

fn bring_audio(app: &App, path: &Path) -> Result<Count> {
    let (source, config) = (Source::open(path, "strikes")?, Config::load(&app.ledger));
    Ok(Store::new(&app.home, &AUDIO).write(|audio| {
        let count = strikes::bring(&source, audio)?;
        check_retention(std::slice::from_ref(&count), &config, app.now).map(|()| count)
    })?)
}

fn print(app: &mut App, directory: &Path, report: &Report, as_json: bool) -> std::io::Result<()> {
    let terminal = &mut app.terminal;
    if as_json {
        let counts: Map<_, _> =
            report.counts.iter().map(|count| (count.kind.replace(' ', "_"), json!(count))).collect();
        return terminal.json(
            &json!({ "source": directory.to_string_lossy(), "counts": counts, "left_behind": report.left_behind }),
        );
    }
    let news = if report.counts.iter().any(|count| count.added > 0) { "Imported from" } else { "Nothing new in" };
    terminal.line(paint(BOLD, format!("{news} {}", short_path(directory))))?;
    for Count { kind, added, already_here, .. } in &report.counts {
        let rest = if *already_here > 0 { format!(" ({already_here} already here)") } else { String::new() };
        terminal.line(format!("  {kind:<12}{added:>7}{}", paint(DIM, rest)))?;
    }
    if !report.left_behind.is_empty() {
        terminal.line(paint(BOLD, "\nLeft behind"))?;
    }
    report.left_behind.iter().try_for_each(|line| terminal.hanging("  - ", PLAIN, line))
}
