use std::path::Path;

use anyhow::Result;
use backchannel_brane_server::Brane;
use backchannel_brane_server::activity::{self, MOST_ENDED_PEERS, Peer, ago};
use backchannel_text::{one_line, pad, width};

use super::dot;
use crate::App;
use crate::terminal::{BOLD, CYAN, DIM, PLAIN, paint};

#[derive(clap::Args)]
pub struct Args {
    /// Also those that ended most recently
    #[arg(long, short)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, brane: &Brane, args: Args) -> Result<()> {
    let ended = if args.all { MOST_ENDED_PEERS } else { 0 };
    let peers = brane.store.peek(|db| activity::peers(db, &app.home, ended))?.unwrap_or_default();
    if args.json {
        return Ok(app.terminal.json(&peers)?);
    }
    if peers.is_empty() {
        app.terminal.line("No agent is running. Open a host, or try `backchannel spawn claude`.")?;
    }
    let rows: Vec<_> = peers.iter().map(|peer| cells(peer, app.now.0)).collect();
    let widths: [usize; 5] =
        std::array::from_fn(|column| rows.iter().map(|row| width(&row[column])).max().unwrap_or(0));
    for (peer, row) in peers.iter().zip(&rows) {
        let last = row.iter().rposition(|cell| !cell.is_empty()).unwrap_or(0);
        let styled =
            [BOLD, PLAIN, CYAN, DIM, DIM].into_iter().enumerate().take(last + 1).map(|(column, style)| {
                paint(style, pad(&row[column], if column == last { 0 } else { widths[column] }))
            });
        app.terminal.line(format!("{} {}", dot(peer.status), styled.collect::<Vec<_>>().join("  ")))?;
        if let Some(summary) = &peer.summary {
            app.terminal.hanging("  ", PLAIN, summary)?;
        }
    }
    Ok(())
}

fn cells(peer: &Peer, now: i64) -> [String; 5] {
    let fold =
        peer.fold.as_deref().map(|fold| Path::new(fold).file_name().map_or(fold.into(), |name| name.to_string_lossy()));
    [
        peer.nid.to_string(),
        one_line(&peer.role),
        one_line(&fold.unwrap_or_default()),
        ago(now - peer.last_activity),
        if peer.pane.is_some() { "in tmux" } else { "" }.to_owned(),
    ]
}
