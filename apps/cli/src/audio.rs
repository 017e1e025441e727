use std::process::{Command, Stdio};

use anyhow::{Result, bail};
use backchannel_claudio_server::limits::AUDITION_GAP;
use backchannel_claudio_server::log::{self, Attempt, Kind, Outcome};
use backchannel_claudio_server::palette::Leitmotif;
use backchannel_schema::databases::AUDIO;
use backchannel_schema::{Config, Store, keys};
use backchannel_text::{one_line, pad};
use serde_json::json;

use crate::client::Client;
use crate::terminal::{BOLD, DIM, GREEN, PLAIN, RED, YELLOW, paint, short_time};
use crate::{App, suite};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// How many of the newest attempts to show
    #[arg(long, short = 'n', global = true, value_name = "N", default_value_t = 30)]
    limit: u32,
    /// Print the log as JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List each attempt to make a sound, and what came of it
    Log,
    /// Play a leitmotif softly, or all five in turn
    Audition {
        /// session-open, quiet-completion, attention, need-blocked or spark
        leitmotif: Option<Leitmotif>,
    },
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    if let Some(Action::Audition { leitmotif }) = args.action {
        return audition(app, if leitmotif.is_some() { leitmotif.as_slice() } else { Leitmotif::ALL });
    }
    let attempts = Store::new(&app.home, &AUDIO).peek(|audio| log::recent(audio, args.limit))?.unwrap_or_default();
    if args.json {
        return Ok(app.terminal.json(&attempts)?);
    }
    if attempts.is_empty() {
        eprintln!("No agent has tried to make a sound.");
    }
    let when = |attempt: &Attempt| format!("#{} {}", attempt.id, short_time(attempt.at, app.now));
    let widest = attempts.iter().map(|attempt| when(attempt).len()).max().unwrap_or(0);
    for attempt in &attempts {
        let colour = match attempt.outcome {
            Outcome::Played | Outcome::Playing => GREEN,
            Outcome::Refused => YELLOW,
            Outcome::Error => RED,
        };
        let (when, outcome) =
            (paint(DIM, pad(&when(attempt), widest)), paint(colour, format!("{:7}", attempt.outcome)));
        app.terminal.hanging(&format!("{when} {outcome} "), PLAIN, &one_line(&describe(attempt)))?;
    }
    Ok(())
}

fn describe(attempt: &Attempt) -> String {
    let leitmotif = attempt.leitmotif.as_deref().unwrap_or_default();
    let mut said = match attempt.kind {
        Kind::Strike => leitmotif.to_owned(),
        Kind::Audition => format!("{leitmotif} (audition)"),
        Kind::Say => format!("“{}”", attempt.text.as_deref().unwrap_or_default()),
    };
    if matches!(attempt.outcome, Outcome::Played | Outcome::Playing) {
        said += &format!(" at volume {}", attempt.played_volume);
        if let Some(wanted) = attempt.requested_volume.filter(|wanted| *wanted != attempt.played_volume) {
            said += &format!(" (asked for {wanted})");
        }
    }
    said + &attempt.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default()
}

/// Runs the server, which alone links the audio library, and which holds an audition to the same limits as an agent's.
fn audition(app: &mut App, leitmotifs: &[Leitmotif]) -> Result<()> {
    if !Config::load(&app.ledger).flag(&keys::AUDIO) {
        bail!("sound is off; `backchannel config set audio.enabled true` switches it on");
    }
    let program = suite::folder()?.join(backchannel_claudio_server::NAME);
    // ALSA fills stderr with its own diagnosis, and the reply has the cause.
    let mut server = Client::start(Command::new(program).stderr(Stdio::null()))?;
    if server.request("tools/list", json!({}))?["tools"][0].is_null() {
        bail!(backchannel_claudio_server::NO_PLAYBACK);
    }
    for (index, leitmotif) in leitmotifs.iter().enumerate() {
        if index > 0 {
            std::thread::sleep(AUDITION_GAP);
        }
        app.terminal.line(format!("{} {}", paint(BOLD, format!("{leitmotif:16}")), leitmotif.meaning()))?;
        app.terminal.flush()?;
        let reply = server.call("audition", json!({ "leitmotif": leitmotif }))?;
        app.terminal.line(paint(DIM, format!("{:16} {reply}", "")))?;
    }
    Ok(())
}
