//! `strike`, `audition` and `say`.

use std::sync::Arc;

use backchannel_schema::{Problems, Result, keys};
use backchannel_serve::{Call, Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::limits::Sound;
use crate::palette::Leitmotif;
use crate::stage::{Played, Stage};

const LONGEST_LINE: usize = 400;

pub fn all(stage: &Arc<Stage>) -> Vec<Tool> {
    let strike_about = "Play a short sound to the person, rarely and by choice: session-open (once), quiet-completion \
        (long work is done), attention (look now), need-blocked (you can't go on), spark (delight). Don't retry a refusal.";
    let audition_about = "Play a leitmotif softly, when the person asks to hear it.";
    let say_about = "Speak one short line aloud, within the limits of `strike`.";
    let speaking = stage.clone();
    vec![
        tool(stage, "strike", strike_about, strike),
        tool(stage, "audition", audition_about, audition),
        tool(stage, "say", say_about, say)
            .when(move |config| speaking.can_play(config) && config.flag(&keys::AUDIO_TTS)),
    ]
}

fn tool<Args: DeserializeOwned + JsonSchema + 'static>(
    stage: &Arc<Stage>,
    name: &'static str,
    about: &'static str,
    run: fn(&Stage, &Call, Args) -> Result<String>,
) -> Tool {
    let (running, listing) = (stage.clone(), stage.clone());
    let tool = Tool::new(name, Effect::Adds, about, move |call, args| run(&running, call, args));
    tool.waiting().when(move |config| listing.can_play(config))
}

#[derive(Deserialize, JsonSchema)]
struct StrikeArgs {
    leitmotif: Leitmotif,
    /// 0-100, held to the person's ceiling
    volume: Option<i64>,
}

fn strike(stage: &Stage, call: &Call, args: StrikeArgs) -> Result<String> {
    let played = stage.attempt(call, Sound::Strike(args.leitmotif), volume(args.volume, Problems::default())?)?;
    Ok(reply(format!("struck '{}'", args.leitmotif), played))
}

#[derive(Deserialize, JsonSchema)]
struct AuditionArgs {
    leitmotif: Leitmotif,
}

fn audition(stage: &Stage, call: &Call, args: AuditionArgs) -> Result<String> {
    let played = stage.attempt(call, Sound::Audition(args.leitmotif), None)?;
    Ok(reply(format!("auditioned '{}'", args.leitmotif), played))
}

#[derive(Deserialize, JsonSchema)]
struct SayArgs {
    /// Cut off after 10 s, about 25 words
    text: String,
    volume: Option<i64>,
}

fn say(stage: &Stage, call: &Call, args: SayArgs) -> Result<String> {
    let mut problems = Problems::default();
    problems.check_text("text", &args.text, LONGEST_LINE);
    let played = stage.attempt(call, Sound::Say(&args.text), volume(args.volume, problems)?)?;
    Ok(reply(format!("said {} characters", backchannel_text::length(&args.text)), played))
}

/// Checks the volume, and reports it along with any other problem.
fn volume(given: Option<i64>, mut problems: Problems) -> Result<Option<u8>> {
    let is_wild = given.is_some_and(|volume| !(0..=100).contains(&volume));
    problems.add_if(is_wild, "`volume` must be a whole number from 0 to 100");
    problems.into_result().map(|()| given.map(|volume| volume as u8))
}

fn reply(done: String, Played { id, volume, ceiling, shortfall }: Played) -> String {
    let shortfall = shortfall.map(|why| format!("; {why}")).unwrap_or_default();
    format!("{done} at volume {volume} (ceiling {ceiling}) — ledger #{id}{shortfall}")
}
