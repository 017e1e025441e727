use anyhow::Result;
use backchannel_messages_server::notes::{Budgets, Mailbox, State};
use backchannel_messages_server::wording::story;
use backchannel_schema::{Config, keys};
use backchannel_text::one_line;

use crate::App;
use crate::terminal::{BOLD, CYAN, DIM, GREEN, PLAIN, YELLOW, paint, short_time};

#[derive(clap::Args)]
pub struct Args {
    /// Only notes that are queued, offered, surfaced, expired or withdrawn
    #[arg(long, short)]
    state: Option<State>,
    /// How many of the newest to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Only notes older than this one
    #[arg(long, value_name = "ID")]
    before: Option<i64>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let (config, now) = (&Config::load(&app.ledger), app.now);
    let listed = app.ledger.peek(|ledger| {
        let mailbox = Mailbox { ledger, config, now };
        Ok((mailbox.list(args.state, args.before, args.limit as usize, |_| true)?, mailbox.pending()?))
    })?;
    let ((page, pending), budgets, terminal) = (listed.unwrap_or_default(), Budgets::of(config), &mut app.terminal);
    if args.json {
        return Ok(terminal.json(&page.rows)?);
    }
    for note in &page.rows {
        let (id, state, reason) = (note.id, note.state, &note.reason);
        if terminal.columns.is_none() {
            let story = story(note, budgets, now, |at| at.local().format("%Y-%m-%d %H:%M").to_string());
            terminal.line(format!("#{id} · {state} · {story}: {} [reason: {reason}]", one_line(&note.text)))?;
            continue;
        }
        let colour = match state {
            State::Queued => CYAN,
            State::Offered => YELLOW,
            State::Surfaced => GREEN,
            State::Expired | State::Withdrawn => DIM,
        };
        let lead = format!("{}  {}  ", paint(BOLD, format!("#{id}")), paint(colour, state.as_str()));
        terminal.hanging(&lead, DIM, &story(note, budgets, now, |at| short_time(at, now)))?;
        terminal.hanging("  ", PLAIN, note.text.trim_end())?;
        terminal.hanging(&paint(DIM, "  reason: "), DIM, reason)?;
        terminal.line("")?;
    }
    if let Some(oldest) = page.rows.last().filter(|_| terminal.columns.is_some()) {
        let Budgets { max_pending, surface_budget, daily_cap, .. } = budgets;
        let older = if page.more { format!(" Older: add --before {}.", oldest.id) } else { String::new() };
        let limits =
            format!("{pending} of {max_pending} pending; at most {surface_budget} a turn and {daily_cap} a day.");
        terminal.hanging("", DIM, &format!("{limits}{older}"))?;
    }
    terminal.flush()?;
    if !config.flag(&keys::MAILBOX) {
        eprintln!("Held notes are off. `backchannel config set mailbox.enabled true` turns them on.");
    } else if page.rows.is_empty() {
        eprintln!("No {} notes.", args.state.map_or("held", State::as_str));
    }
    Ok(())
}
