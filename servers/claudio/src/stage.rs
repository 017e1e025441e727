//! One attempt from start to end: judge it, record it, make the sound, and record how that went.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::OnceLock;

use backchannel_hosts::Evidence;
use backchannel_schema::databases::AUDIO;
use backchannel_schema::{Config, Error, Result, Stamp, Store, keys, refuse};
use backchannel_serve::{Call, Context};

use crate::limits::{CEILING_VARIABLE, LONGEST, Request, Sound, parse_ceiling};
use crate::log::{self, Outcome};
use crate::palette::Leitmotif;
use crate::{Clip, NO_PLAYBACK, Speaker, voice};

pub struct Stage {
    speaker: Option<Speaker>,
    start: OnceLock<Start>,
}

/// How things were when the server started.
struct Start {
    log: Store,
    ceiling: u8,
    was_on: bool,
}

pub struct Played {
    pub id: i64,
    pub volume: u8,
    pub ceiling: u8,
    /// Why not all of it was heard.
    pub shortfall: Option<String>,
}

impl Stage {
    pub fn new(speaker: Option<Speaker>) -> Self {
        Self { speaker, start: OnceLock::new() }
    }

    pub fn can_play(&self, config: &Config) -> bool {
        self.speaker.is_some() && config.flag(&keys::AUDIO)
    }

    /// Reads the environment, and applies `retention.days` to the log.
    pub fn open(&self, context: &Context) -> Result<()> {
        let config = context.load_config();
        let (audio, days) = (&self.start(context, &config).log, config.number(&keys::RETENTION_DAYS));
        if days > 0 && audio.path().exists() {
            audio.write(|audio| log::prune(audio, Stamp::now().days_before(days)))?;
        }
        Ok(())
    }

    fn start(&self, context: &Context, config: &Config) -> &Start {
        self.start.get_or_init(|| {
            let ceiling = std::env::var_os(CEILING_VARIABLE).map_or(Some(100), |value| parse_ceiling(&value));
            if ceiling.is_none() {
                eprintln!("{}: {CEILING_VARIABLE} is not a whole number from 0 to 100, so it is 0", crate::NAME);
            }
            let log = Store::new(&context.home, &AUDIO);
            Start { log, ceiling: ceiling.unwrap_or(0), was_on: config.flag(&keys::AUDIO) }
        })
    }

    pub fn attempt(&self, call: &Call, sound: Sound, volume: Option<u8>) -> Result<Played> {
        let config = call.config();
        let Start { log: audio, ceiling, was_on } = self.start(call, config);
        let ceiling = *ceiling.min(&(config.number(&keys::AUDIO_CEILING) as u8));
        let request = Request { sound, volume, ceiling, session: &session(call)? };
        // Where sound has never been on, there is no log to start.
        if !(*was_on || config.flag(&keys::AUDIO) || audio.path().exists()) {
            refuse!("not played: {}", request.withheld(config, call.now).unwrap_or_default());
        }
        let (id, obstacle) = audio.write(|audio| {
            // The call's own time is from before the wait for the lock.
            let now = Stamp::now();
            let obstacle = request.obstacle(audio, config, now)?;
            Ok((log::begin(audio, &request, obstacle.as_deref(), now)?, obstacle))
        })?;
        let failure = |reason| Error::Refused(format!("not played: {reason} — ledger #{id}"));
        if let Some(obstacle) = obstacle {
            return Err(failure(obstacle));
        }
        let volume = request.played_volume();
        let played = self.speaker.ok_or(NO_PLAYBACK.to_owned()).and_then(|speaker| {
            let (clip, is_cut) = match sound {
                Sound::Strike(leitmotif) | Sound::Audition(leitmotif) => (clip_of(leitmotif, config)?, false),
                Sound::Say(text) => voice::speak(text, &call.cancel)?,
            };
            let duration = clip.duration();
            speaker(clip.at_volume(volume), &call.cancel)?;
            let cancelled = call.cancel.is_cancelled().then(|| "stopped early".to_owned());
            Ok((duration, cancelled.or(is_cut.then(|| format!("cut off at {} s", LONGEST.as_secs())))))
        });
        audio.write(|audio| match &played {
            Ok((duration, shortfall)) => log::settle(audio, id, Outcome::Played, Some(*duration), shortfall.as_deref()),
            Err(problem) => log::settle(audio, id, Outcome::Error, None, Some(problem)),
        })?;
        played.map(|(_, shortfall)| Played { id, volume, ceiling, shortfall }).map_err(failure)
    }
}

/// Callers that nothing identifies share one session name, which would let just the first of them ever be greeted.
fn session(call: &Call) -> Result<String> {
    let caller = call.caller()?;
    Ok(match caller.process.filter(|_| caller.evidence == Evidence::Missing) {
        Some(host) => format!("{}:{}:{}", caller.session(), host.pid, host.started),
        None => caller.actor.session,
    })
}

/// The person's own sound for a leitmotif, else ours.
fn clip_of(leitmotif: Leitmotif, config: &Config) -> Result<Clip, String> {
    let key = leitmotif.replacement();
    let Some(path) = config.text(key) else { return Ok(leitmotif.synthesise()) };
    // Opening a pipe would wait for ever.
    let file = if Path::new(path).is_file() { File::open(path) } else { Err(std::io::Error::other("no such file")) };
    match file.map_err(|error| error.to_string()).and_then(|file| Clip::from_wav(BufReader::new(file))) {
        Ok((clip, false)) => Ok(clip),
        Ok((_, true)) => Err(format!("longer than {} s", LONGEST.as_secs())),
        Err(problem) => Err(problem),
    }
    .map_err(|problem| format!("{path} ({}): {problem}", key.name))
}
