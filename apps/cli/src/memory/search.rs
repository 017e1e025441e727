//! `memory search`.

use anyhow::Result;
use backchannel_brane_memory::Memory;
use backchannel_brane_memory::search::{Found, MOST_RESULTS, Request};
use backchannel_brane_memory::wiki::Viewpoint;
use backchannel_brane_server::activity;
use backchannel_hosts::Project;
use backchannel_schema::{Config, Stamp};
use backchannel_text::one_line;

use crate::App;
use crate::terminal::{BOLD, DIM, PLAIN, RED, YELLOW, paint, short_time};

#[derive(clap::Args)]
pub struct Args {
    /// Words or a question. A phrase in quotation marks is required
    #[arg(required = true)]
    query: Vec<String>,
    #[arg(long, default_value_t = 10, value_parser = clap::value_parser!(u8).range(1..=MOST_RESULTS as i64))]
    limit: u8,
    /// Only this brane; self is the home brane. May be repeated
    #[arg(long, value_name = "ID", default_value = "all")]
    brane: Vec<String>,
    /// Only this repository
    #[arg(long, value_name = "DIR")]
    fold: Option<String>,
    /// human, agent, an agent type or a narrative id
    #[arg(long)]
    author: Option<String>,
    /// An age like 30m, 2d or 1w, or a date
    #[arg(long)]
    since: Option<String>,
    /// The same, for the end of the period
    #[arg(long)]
    until: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let (config, cwd) = (Config::load(&app.ledger), std::env::current_dir()?);
    let request = Request {
        query: &args.query.join(" "),
        limit: args.limit.into(),
        branes: &args.brane,
        folds: &args.fold.map_or_else(Vec::new, |fold| activity::fold_names(&fold, &cwd, &config)),
        author: args.author.as_deref(),
        since: args.since.map(|text| Stamp::parse_since("--since", &text, app.now)).transpose()?,
        until: args.until.map(|text| Stamp::parse_until("--until", &text, app.now)).transpose()?,
        viewpoint: Viewpoint::Project(&Project::containing(&cwd)),
    };
    let found = Memory::brief(&app.home).search(&request, &config, app.now)?;
    if args.json { Ok(app.terminal.json(&found)?) } else { print(app, &found) }
}

fn print(App { terminal, now, .. }: &mut App, found: &Found) -> Result<()> {
    let details = |parts: &[Option<&str>]| paint(DIM, parts.iter().flatten().copied().collect::<Vec<_>>().join(" · "));
    for hit in &found.results {
        let (time, score) = (short_time(hit.time, *now), format!("{:.2}", hit.score));
        let about = [hit.title.as_deref(), hit.author.as_deref(), Some(&time), hit.brane_id.as_deref(), Some(&score)];
        terminal.line(format!("{}  {}", paint(BOLD, format!("{}:{}", hit.narrative_id, hit.seq)), details(&about)))?;
        terminal.hanging("  ", PLAIN, &hit.content)?;
    }
    for hit in &found.ledger {
        let standing = hit.status.zip(hit.by).map(|(status, by)| paint(RED, format!("  {status} by #{by}")));
        let about = details(&[Some(&hit.channel), hit.project.as_deref(), Some(&short_time(hit.time, *now))]);
        terminal.line(format!(
            "{}  {about}{}",
            paint(BOLD, format!("ledger #{}", hit.id)),
            standing.unwrap_or_default()
        ))?;
        terminal.hanging("  ", PLAIN, &hit.content)?;
    }
    for hit in &found.wiki {
        terminal.line(format!(
            "{}  {}",
            paint(BOLD, format!("wiki {}", hit.citation)),
            details(&[Some(&hit.source)])
        ))?;
        terminal.hanging("  ", PLAIN, &backchannel_text::clip(&one_line(&hit.content), 300))?;
    }
    if found.results.is_empty() && found.ledger.is_empty() && found.wiki.is_empty() {
        terminal.line("Nothing found.")?;
    }
    for (brane, count) in &found.other_branes {
        terminal.line(paint(DIM, format!("{count} more with --brane {brane}")))?;
    }
    if let Some(note) = &found.note {
        terminal.hanging("", YELLOW, note)?;
    }
    Ok(())
}
