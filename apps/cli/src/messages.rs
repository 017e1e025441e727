use std::time::Duration;

use anyhow::{Result, ensure};
use backchannel_messages_server::messages::{self, Audience, Message, Shelf};
use backchannel_messages_server::receipts::{self, Reader};
use backchannel_messages_server::{Page, require, wording};
use backchannel_schema::{Config, Stamp, keys};
use backchannel_text::one_line;

use crate::App;
use crate::terminal::{BOLD, CYAN, DIM, PLAIN, YELLOW, paint, short_session, short_time};

const POLL: Duration = Duration::from_millis(150);
const BATCH: usize = 500;

#[derive(clap::Args)]
pub struct Args {
    /// Whose mail: user, self, agents or record [default: user, or agents with --box]
    #[arg(long, short)]
    audience: Option<Audience>,
    /// Only this box
    #[arg(long = "box", short, value_name = "BOX")]
    box_name: Option<String>,
    /// Show only what you have not read, oldest first, and mark it read
    #[arg(long)]
    ack: bool,
    /// How many to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
    /// Only messages older than this one
    #[arg(long, value_name = "ID", conflicts_with_all = ["ack", "follow"])]
    before: Option<i64>,
    /// Keep printing mail as it arrives
    #[arg(long, short)]
    follow: bool,
    /// Print JSON; with --follow, one message a line
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    require(&Config::load(&app.ledger), &keys::MESSAGES)?;
    ensure!(
        !args.ack || !backchannel_hosts::in_agent_shell(),
        "--ack records that the person has read their mail, and this is an agent's shell. Leave it out to look"
    );
    let box_name = args.box_name.as_deref().map(str::trim);
    let audience = args.audience.unwrap_or(if box_name.is_some() { Audience::Agents } else { Audience::User });
    // The record is never unread.
    let args = &Args { ack: args.ack && audience != Audience::Record, box_name: None, ..args };
    let (shelf, limit, now) = (Reader::Person.shelf(audience, box_name), args.limit as usize, app.now);
    let page = match args.ack {
        true => collect(app, shelf, limit)?,
        false => {
            let history = app.ledger.peek(|ledger| messages::history(ledger, shelf, args.before, limit, |_| true, now));
            history?.unwrap_or_default()
        }
    };
    if args.follow {
        return follow(app, args, shelf, page);
    } else if args.json {
        return Ok(app.terminal.json(&page.rows)?);
    }
    page.rows.iter().try_for_each(|message| print(app, message))?;
    app.terminal.flush()?;
    match page.rows.first() {
        None => eprintln!("No {}messages.", if args.ack { "unread " } else { "" }),
        Some(_) if page.more && args.ack => eprintln!("More are unread: run this again."),
        Some(oldest) if app.terminal.columns.is_some() && !args.ack => {
            let unread = app.ledger.read(|ledger| receipts::unread_for_person(ledger, now))?;
            let hints = [
                (audience == Audience::User && unread > 0)
                    .then(|| format!("{} unread: add --ack to mark read.", wording::counted(unread))),
                page.more.then(|| format!("Older: add --before {}.", oldest.id)),
            ];
            hints.iter().flatten().try_for_each(|hint| app.terminal.line(paint(DIM, hint)))?;
        }
        Some(_) => {}
    }
    Ok(())
}

fn collect(app: &App, shelf: Shelf, limit: usize) -> Result<Page<Message>> {
    if !app.ledger.path().exists() {
        return Ok(Page::default());
    }
    Ok(app.ledger.write(|ledger| receipts::collect(ledger, Reader::Person, shelf, limit, |_| true, app.now))?)
}

fn follow(app: &mut App, args: &Args, shelf: Shelf, mut page: Page<Message>) -> Result<()> {
    let mut seen = 0;
    loop {
        for message in &page.rows {
            if args.json {
                app.terminal.line(serde_json::to_string(message)?)?
            } else {
                print(app, message)?
            }
            seen = message.id;
        }
        app.terminal.flush()?;
        if !page.more {
            std::thread::sleep(POLL);
        }
        app.now = Stamp::now();
        require(&Config::load(&app.ledger), &keys::MESSAGES)?;
        page = match args.ack {
            true => collect(app, shelf, BATCH)?,
            false => {
                app.ledger.peek(|ledger| messages::after(ledger, shelf, seen, BATCH, app.now))?.unwrap_or_default()
            }
        };
    }
}

fn print(app: &mut App, message: &Message) -> Result<()> {
    let Message { id, at, audience, .. } = message;
    let subagent = message.agent_id.as_ref().map(|agent| format!("/{}", short_session(agent))).unwrap_or_default();
    let from = format!("from {}{subagent}", short_session(&message.session));
    let box_name = message.box_name.as_ref().map(|name| format!("box {name}"));
    let remarks = [
        message.reply_to.map(|id| (DIM, format!("re #{id}"))),
        message.note_id.map(|id| (CYAN, format!("held note #{id}"))),
        message.expires.filter(|expires| *expires <= app.now).map(|_| (DIM, "expired".into())),
        (message.unread == Some(true)).then(|| (YELLOW, "unread".into())),
    ];
    let remarks = remarks.into_iter().flatten();
    if app.terminal.columns.is_none() {
        // One line a message, whole in itself, for grep.
        let lead = [format!("#{id}"), at.local().format("%Y-%m-%d %H:%M").to_string(), audience.to_string()];
        let lead: Vec<_> = lead.into_iter().chain(box_name).chain([from]).collect();
        let remarks: String = remarks.map(|(_, remark)| format!(" [{remark}]")).collect();
        return Ok(app.terminal.line(format!("{}: {}{remarks}", lead.join(" · "), one_line(&message.text)))?);
    }
    let about: Vec<_> =
        [Some(short_time(*at, app.now)), message.project.clone(), box_name, Some(from)].into_iter().flatten().collect();
    let heading = [(BOLD, format!("#{id}")), (DIM, about.join(" · "))].into_iter().chain(remarks);
    app.terminal.line(heading.map(|(style, text)| paint(style, text)).collect::<Vec<_>>().join("  "))?;
    app.terminal.hanging("  ", PLAIN, message.text.trim_end())?;
    Ok(app.terminal.line("")?)
}
