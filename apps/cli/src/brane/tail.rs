use anyhow::Result;
use backchannel_brane_server::Brane;
use backchannel_brane_server::bells::SWEEP;
use backchannel_brane_server::events::{self, Placed, kind};
use backchannel_schema::Stamp;

use super::naming;
use crate::App;
use crate::terminal::{BOLD, CYAN, DIM, GREEN, PLAIN, YELLOW, paint, short_time};

#[derive(clap::Args)]
pub struct Args {
    /// An agent's id, or the start of it. Leave out for every narrative
    nid: Option<String>,
    /// How many of the latest events
    #[arg(short = 'n', long, default_value_t = 20)]
    lines: u32,
    /// Keep printing events as they come
    #[arg(short, long)]
    follow: bool,
    /// Print JSON; with --follow, one event a line
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, brane: &Brane, args: Args) -> Result<()> {
    let nid = args.nid.as_ref().map(|nid| naming::narrative(brane, nid)).transpose()?.map(|narrative| narrative.id);
    let nid = nid.as_ref();
    let hang = || if nid.is_some() { brane.bells.hang(nid) } else { brane.bells.hang_for_all() };
    let bell = args.follow.then(hang).transpose()?;
    let latest = brane.store.peek(|db| Ok((events::last(db, nid, args.lines)?, events::newest_id(db)?)))?;
    let (mut batch, mut seen) = latest.unwrap_or_default();
    let Some(bell) = bell else {
        let batch: Vec<_> = batch.into_iter().map(|placed| shown(app, placed)).collect();
        if args.json {
            return Ok(app.terminal.json(&batch)?);
        } else if batch.is_empty() && args.lines > 0 {
            app.terminal.line("Nothing has been narrated yet.")?;
        }
        return batch.iter().try_for_each(|placed| print(app, placed));
    };
    loop {
        for placed in batch {
            let placed = shown(app, placed);
            if args.json { app.terminal.line(serde_json::to_string(&placed)?)? } else { print(app, &placed)? }
        }
        app.terminal.flush()?;
        bell.wait(SWEEP);
        let news = brane.store.peek(|db| Ok((events::after_id(db, nid, seen)?, events::newest_id(db)?)))?;
        (batch, seen) = news.unwrap_or_default();
    }
}

fn shown(app: &App, placed: Placed) -> Placed {
    Placed { event: placed.event.shown(&app.home), ..placed }
}

/// A heading, and under it the text, indented so that it cannot pass for another heading.
fn print(app: &mut App, Placed { nid, event, .. }: &Placed) -> Result<()> {
    let source = event.source.as_deref().unwrap_or_default();
    let label = match event.kind.as_str() {
        kind::NARRATION => None,
        kind::HUMAN_SIGNAL => Some(paint(GREEN, "from you")),
        kind::AGENT_SIGNAL => Some(paint(CYAN, format!("from {source}"))),
        kind::PERMISSION_REQUEST => Some(paint(YELLOW, "needs permission")),
        other => Some(paint(DIM, other)),
    };
    let cited: Vec<_> =
        event.re.iter().map(|re| re.as_str().map_or_else(|| re.to_string(), backchannel_text::one_line)).collect();
    let re = (!cited.is_empty()).then(|| paint(DIM, format!("re {}", cited.join(", "))));
    let heading =
        [paint(DIM, short_time(Stamp(event.time), Stamp::now())), paint(BOLD, format!("{nid}:{}", event.seq))];
    app.terminal.line(heading.into_iter().chain(label).chain(re).collect::<Vec<_>>().join("  "))?;
    if let Some(content) = event.content.as_deref().filter(|content| !content.trim().is_empty()) {
        app.terminal.hanging("  ", PLAIN, content.trim_end())?;
    }
    for path in &event.payloads {
        app.terminal.line(paint(DIM, format!("  attached {path}")))?;
    }
    Ok(())
}
