use anyhow::Result;
use backchannel_dwelling_server::Dwelling;
use backchannel_dwelling_server::changes::{self, Room};
use backchannel_dwelling_server::rooms::{self, Keep, Visit};
use backchannel_schema::{Config, Stamp};
use backchannel_text::one_line;

use crate::App;
use crate::terminal::{BOLD, CYAN, DIM, PLAIN, Terminal, YELLOW, paint, short_path};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Show older things, 20 of each kind to a page
    #[arg(long, global = true, value_name = "N", default_value_t = 1)]
    page: u32,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// See what is kept, the guestbook and the house rules
    Visit,
    /// Write in the guestbook
    Sign {
        #[arg(required = true)]
        text: Vec<String>,
        /// The name to sign with [default: your user name]
        #[arg(long, value_name = "NAME")]
        author: Option<String>,
    },
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let dwelling = Dwelling::of(&app.ledger.peek(|ledger| Config::read(ledger))?.unwrap_or_default())?;
    let terminal = &mut app.terminal;
    if let Some(Action::Sign { text, author }) = args.action {
        let author = signature(terminal, author);
        let added = changes::sign(&dwelling, &author, &text.join(" "), app.now)?;
        let said = format!("Signed the guestbook as {} (#{}).", one_line(&author), added.id);
        return Ok(if args.json { terminal.json(&added) } else { terminal.line(said) }?);
    }
    let visit = rooms::visit(&dwelling, args.page, app.now)?;
    if args.json {
        return Ok(terminal.json(&visit)?);
    }
    let size = indicatif::HumanBytes(visit.file_size_bytes);
    let mode = if visit.read_only { ", read-only: a newer version wrote it" } else { "" };
    terminal.line(paint(DIM, format!("{} ({size}{mode})", short_path(&dwelling.path()))))?;
    show(terminal, &visit)
}

/// The guestbook is the person's voice, so what anything else writes there says where it came from.
fn signature(terminal: &Terminal, author: Option<String>) -> String {
    let user = ["USER", "USERNAME"].into_iter().flat_map(std::env::var);
    let name = author.into_iter().chain(user).find(|name| !name.trim().is_empty());
    let name = name.unwrap_or_else(|| "a visitor".into());
    match terminal.is_person() {
        true => name,
        false if backchannel_hosts::in_agent_shell() => format!("{name} (from an agent's shell)"),
        false => format!("{name} (from a script)"),
    }
}

fn show(terminal: &mut Terminal, visit: &Visit) -> Result<()> {
    if let Some(warning) = &visit.size_warning {
        terminal.hanging("", YELLOW, warning)?;
    }
    if visit.pinned.is_empty() && visit.recent.is_empty() {
        terminal.line("\nNo keeps to show.")?;
    }
    let heading = |terminal: &mut Terminal, title: &str, is_empty: bool| {
        if is_empty { Ok(()) } else { terminal.line(format!("\n{}", paint(CYAN.bold(), title))) }
    };
    for (title, keeps) in [("Pinned", &visit.pinned), ("Recent", &visit.recent)] {
        heading(terminal, title, keeps.is_empty())?;
        keeps.iter().try_for_each(|keep| show_keep(terminal, keep))?;
    }
    heading(terminal, "Guestbook", visit.guestbook.is_empty())?;
    for entry in &visit.guestbook {
        terminal.hanging(&lead(entry.id), PLAIN, entry.text.trim_end())?;
        terminal.hanging(&under(entry.id), DIM, &one_line(&format!("— {}, {}", entry.author, day(&entry.ts_utc))))?;
    }
    heading(terminal, "Links", visit.links.is_empty())?;
    for link in &visit.links {
        let from = end(link.from_kind, link.from_id, link.from_title.as_deref());
        let to = end(link.to_kind, link.to_id, link.to_title.as_deref());
        terminal.hanging(&lead(link.id), PLAIN, &one_line(&format!("{from} ─ {} → {to}", link.edge)))?;
    }
    heading(terminal, "House rules", visit.house_rules.is_empty())?;
    terminal.hanging("  ", PLAIN, &visit.house_rules)?;
    if let Some(page) = visit.next_page {
        terminal.line(paint(DIM, format!("\nOlder things: add --page {page}")))?;
    }
    Ok(())
}

fn show_keep(terminal: &mut Terminal, keep: &Keep) -> std::io::Result<()> {
    let tags = Some(keep.tags.join(", ")).filter(|tags| !tags.is_empty()).map(|tags| format!("[{tags}]"));
    let facts = [Some(keep.kind.clone()), Some(day(&keep.added_utc)), keep.model.clone(), keep.source.clone(), tags];
    terminal.hanging(&lead(keep.id), BOLD, &one_line(&keep.title))?;
    terminal.hanging(&under(keep.id), PLAIN, keep.body.trim_end())?;
    terminal.hanging(&under(keep.id), DIM, &one_line(&facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")))
}

fn end(room: Room, id: i64, title: Option<&str>) -> String {
    match (room, title) {
        (Room::Guestbook, author) => format!("guestbook #{id} ({})", author.unwrap_or_default()),
        (Room::Kept, Some(title)) => format!("“{title}”"),
        (Room::Kept, None) => "a removed keep".into(),
    }
}

fn lead(id: i64) -> String {
    paint(DIM, format!("  #{id:<3} "))
}

fn under(id: i64) -> String {
    " ".repeat(backchannel_text::plain(&lead(id)).len())
}

/// The local date of a stored time. A prototype's may be in any form, and is then shown as it is.
fn day(stored: &str) -> String {
    Stamp::parse("", stored).map_or(stored.to_owned(), |at| at.local().format("%-d %b %Y").to_string())
}
