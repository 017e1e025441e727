//! `memory log`: what has been worked on.

use anyhow::Result;
use backchannel_brane_server::activity::{self, Filter, Status};
use backchannel_brane_server::{Brane, branes};
use backchannel_schema::{Config, Stamp};

use super::dot;
use crate::App;
use crate::terminal::{BOLD, DIM, PLAIN, paint};

#[derive(clap::Args)]
pub struct Args {
    /// An age like 30m, 2d or 1w, or a date
    #[arg(long, default_value = "24h")]
    since: String,
    /// Only those with this text in their title, summary or events
    #[arg(long)]
    search: Option<String>,
    /// active or ended
    #[arg(long)]
    status: Option<Status>,
    /// Only this repository
    #[arg(long, value_name = "DIR")]
    fold: Option<String>,
    /// Archived narratives too, which includes imported ones
    #[arg(long)]
    archived: bool,
    /// 0 for all
    #[arg(long, default_value_t = 20)]
    limit: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let (config, cwd) = (Config::load(&app.ledger), std::env::current_dir()?);
    let folds = args.fold.map_or_else(Vec::new, |fold| activity::fold_names(&fold, &cwd, &config));
    let since = Stamp::parse_since("--since", &args.since, app.now)?.0;
    let found = Brane::new(&app.home).store.peek(|db| {
        let filter = Filter {
            since,
            search: args.search.as_deref(),
            status: args.status,
            folds: &folds,
            archived: args.archived,
            branes: &branes::ids(db)?,
            offset: 0,
            limit: if args.limit == 0 { usize::MAX } else { args.limit },
        };
        activity::browse(db, &app.home, &filter, app.now.0)
    })?;
    let found = found.unwrap_or_default();
    if args.json {
        return Ok(app.terminal.json(&found)?);
    }
    if found.is_empty() {
        let since = backchannel_text::one_line(&args.since);
        app.terminal
            .line(format!("No narrative matches. Widen --since {since}, or add --archived for imported ones."))?;
    }
    for info in found {
        let title = paint(PLAIN, format!("\"{}\"", info.title.as_ref().unwrap_or(&info.agent_type)));
        let plural = if info.event_count == 1 { "" } else { "s" };
        let recency = paint(DIM, format!("{}  ({} event{plural})", info.last_activity_ago, info.event_count));
        app.terminal.line(format!("{} {}  {title}  {recency}", dot(info.status), paint(BOLD, info.id.as_str())))?;
        if let Some(summary) = &info.summary {
            app.terminal.hanging("  Summary: ", PLAIN, summary)?;
        }
    }
    Ok(())
}
