//! How loud, how often and when. Each limit is judged from the log, so it binds every process at once.

use std::ffi::OsStr;
use std::time::Duration;

use backchannel_schema::config::Key;
use backchannel_schema::{Config, Result, Stamp, keys};
use chrono::NaiveTime;
use rusqlite::Connection;

use crate::log::{self, Heard, Kind};
use crate::palette::Leitmotif;

/// The variable that lowers the ceiling from where no tool call can reach.
pub const CEILING_VARIABLE: &str = "CLAUDIO_VOLUME_CEILING";

pub const LONGEST: Duration = Duration::from_secs(10);
/// How long the device may stay open for one sound.
pub const PLAYING_LIMIT: Duration = Duration::from_secs(12);
/// How long the voice may take to prepare a line.
pub const VOICE_LIMIT: Duration = Duration::from_secs(8);

pub const AUDITION_GAP: Duration = Duration::from_secs(5);
const AUDITION_BUDGET: i64 = 20;
const AUDITION_VOLUME: u8 = 20;
const HOUR: i64 = 3_600_000;

/// A sound that is asked for.
#[derive(Clone, Copy, Debug)]
pub enum Sound<'a> {
    Strike(Leitmotif),
    Audition(Leitmotif),
    Say(&'a str),
}

#[derive(Debug)]
pub struct Request<'a> {
    pub sound: Sound<'a>,
    pub volume: Option<u8>,
    pub ceiling: u8,
    pub session: &'a str,
}

/// The ceiling that a value of [`CEILING_VARIABLE`] sets, or `None` if it makes no sense.
pub fn parse_ceiling(variable: &OsStr) -> Option<u8> {
    variable.to_str()?.trim().parse().ok().filter(|ceiling| *ceiling <= 100)
}

impl Request<'_> {
    pub fn played_volume(&self) -> u8 {
        let wanted = match self.sound {
            Sound::Audition(_) => AUDITION_VOLUME,
            Sound::Strike(Leitmotif::Attention) => self.volume.unwrap_or(self.ceiling),
            _ => self.volume.unwrap_or(self.ceiling.div_ceil(2)),
        };
        wanted.min(self.ceiling)
    }

    /// The limit that forbids the sound now, if one does.
    pub fn obstacle(&self, audio: &Connection, config: &Config, now: Stamp) -> Result<Option<String>> {
        if let Some(reason) = self.withheld(config, now) {
            return Ok(Some(reason));
        }
        if matches!(self.sound, Sound::Strike(Leitmotif::SessionOpen)) && log::has_opened(audio, self.session)? {
            return Ok(Some("session-open sounds once per session, and it has".into()));
        }
        // Looking ahead too keeps the limits when the clock is set back a little, and lifts them if it was far out.
        Ok(self.too_soon(&log::heard(audio, Stamp(now.0 - HOUR), Stamp(now.0 + HOUR))?, config, now))
    }

    /// What the person has ruled out, whatever has been heard.
    pub fn withheld(&self, config: &Config, now: Stamp) -> Option<String> {
        if !config.flag(&keys::AUDIO) {
            Some("sound is off (audio.enabled)".into())
        } else if matches!(self.sound, Sound::Say(_)) && !config.flag(&keys::AUDIO_TTS) {
            Some("speech is off (audio.tts_local)".into())
        } else if self.ceiling == 0 {
            let by_setting = config.number(&keys::AUDIO_CEILING) == 0;
            Some(format!("the ceiling is 0 ({})", if by_setting { keys::AUDIO_CEILING.name } else { CEILING_VARIABLE }))
        } else {
            let hours = config.text(&keys::AUDIO_QUIET_HOURS).filter(|hours| covers(hours, now.local().time()))?;
            Some(format!("these are quiet hours, {hours} (audio.quiet_hours)"))
        }
    }

    /// `heard` is the last hour's sounds, newest first.
    fn too_soon(&self, heard: &[Heard], config: &Config, now: Stamp) -> Option<String> {
        let setting = |key: &Key| (config.number(key), key.name);
        let is_audition = matches!(self.sound, Sound::Audition(_));
        let ((gap, gap_name), (budget, budget_name)) = match self.sound {
            Sound::Audition(_) => ((AUDITION_GAP.as_secs() as i64, "auditions"), (AUDITION_BUDGET, "auditions")),
            Sound::Strike(Leitmotif::Attention) => {
                (setting(&keys::AUDIO_MIN_GAP), setting(&keys::AUDIO_BUDGET_ATTENTION))
            }
            _ => (setting(&keys::AUDIO_MIN_GAP), setting(&keys::AUDIO_BUDGET)),
        };
        let alike = heard.iter().filter(|sound| (sound.kind == Kind::Audition) == is_audition);
        let ages: Vec<i64> = alike.map(|sound| (now.0 - sound.at.0).max(0)).collect();
        // A process that was killed never settles its row.
        let longest_attempt = (VOICE_LIMIT + PLAYING_LIMIT).as_millis() as i64;
        if ages.len() as i64 >= budget {
            let freed = usize::try_from(budget - 1).map(|last| ((HOUR - ages[last]) as u64).div_ceil(60_000));
            let wait = freed.map(|minutes| format!("; {minutes} min to go")).unwrap_or_default();
            Some(format!("the hourly budget of {budget} is spent ({budget_name}){wait}"))
        } else if let Some(age) = ages.first().filter(|age| **age < gap * 1000) {
            Some(format!("the minimum gap is {gap} s ({gap_name}); {} s to go", gap - age / 1000))
        } else if heard.iter().any(|sound| sound.is_playing && (now.0 - sound.at.0).abs() < longest_attempt) {
            // Two at once would add up to more than the ceiling.
            Some("another sound is playing".into())
        } else {
            None
        }
    }
}

/// Whether a span like `22:00-07:00` holds a time. It holds its start and not its end.
fn covers(hours: &str, time: NaiveTime) -> bool {
    let ends: Vec<_> = hours.split('-').flat_map(|end| NaiveTime::parse_from_str(end, "%H:%M")).collect();
    match ends[..] {
        [from, to] if from < to => (from..to).contains(&time),
        [from, to] => !(to..from).contains(&time),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use backchannel_schema::config::edit;
    use backchannel_schema::databases::{AUDIO, LEDGER};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::log::Outcome;

    const SPARK: Sound = Sound::Strike(Leitmotif::Spark);
    const ATTENTION: Sound = Sound::Strike(Leitmotif::Attention);
    const OPEN: Sound = Sound::Strike(Leitmotif::SessionOpen);
    const AUDITION: Sound = Sound::Audition(Leitmotif::SessionOpen);
    const SAY: Sound = Sound::Say("hello");

    struct Room(Connection, Config);

    impl Room {
        fn new(settings: &[(&str, &str)]) -> Self {
            let [audio, ledger] = [&AUDIO, &LEDGER].map(|database| {
                let connection = Connection::open_in_memory().unwrap();
                connection.execute_batch(&database.migrations.concat()).unwrap();
                connection
            });
            for (key, value) in [("audio.enabled", "true"), ("audio.tts_local", "true")].iter().chain(settings) {
                edit::set(&ledger, key, value, Stamp(0)).unwrap();
            }
            Self(audio, Config::read(&ledger).unwrap())
        }

        /// Asks for a sound which, if it is let through, ends as `outcome`. Returns the refusal, or nothing.
        fn ends(&self, sound: Sound, session: &str, second: i64, outcome: Outcome) -> String {
            let (request, now) = (Request { sound, volume: None, ceiling: 50, session }, Stamp(second * 1000));
            let obstacle = request.obstacle(&self.0, &self.1, now).unwrap();
            let id = log::begin(&self.0, &request, obstacle.as_deref(), now).unwrap();
            if obstacle.is_none() {
                log::settle(&self.0, id, outcome, None, None).unwrap();
            }
            obstacle.unwrap_or_default()
        }

        fn ask(&self, sound: Sound, second: i64) -> String {
            self.ends(sound, "a", second, Outcome::Played)
        }
    }

    #[test]
    fn speech_shares_the_gap_and_a_refusal_does_not_extend_it() {
        let room = Room::new(&[]);
        assert_eq!(room.ask(SPARK, 0), "");
        assert_eq!(room.ask(SAY, 29), "the minimum gap is 30 s (audio.min_gap_seconds); 1 s to go");
        assert_eq!(room.ask(SAY, 30), "");
    }

    #[test]
    fn attention_can_still_sound_when_the_budget_is_spent() {
        let room = Room::new(&[]);
        (0..6).for_each(|minute| assert_eq!(room.ask(SPARK, minute * 60), ""));
        assert_eq!(room.ask(SAY, 600), "the hourly budget of 6 is spent (audio.hourly_budget); 50 min to go");
        assert_eq!([room.ask(ATTENTION, 700), room.ask(ATTENTION, 800)], ["", ""]);
        assert!(room.ask(ATTENTION, 900).contains("of 8 is spent (audio.hourly_budget_attention)"));
        assert_eq!(room.ask(ATTENTION, 3600), "");
        let none = Room::new(&[("audio.hourly_budget", "0")]);
        assert_eq!(none.ask(SPARK, 0), "the hourly budget of 0 is spent (audio.hourly_budget)");
    }

    #[test]
    fn auditions_have_limits_of_their_own() {
        let room = Room::new(&[]);
        (0..20).for_each(|nth| assert_eq!(room.ask(AUDITION, nth * 5), ""));
        assert!(room.ask(AUDITION, 200).contains("budget of 20"));
        assert_eq!([room.ask(OPEN, 96), room.ask(AUDITION, 3700)], ["", ""]);
        assert!(room.ask(AUDITION, 3704).contains("gap is 5 s"));
    }

    #[test]
    fn each_session_opens_once_and_a_failure_does_not_count() {
        let room = Room::new(&[]);
        assert_eq!([room.ends(OPEN, "a", 0, Outcome::Error), room.ask(OPEN, 1)], ["", ""]);
        assert!(room.ask(OPEN, 99_999).contains("once per session"));
        assert_eq!(room.ends(OPEN, "b", 99_999, Outcome::Played), "");
    }

    #[test]
    fn sounds_never_overlap_and_a_killed_player_blocks_only_briefly() {
        let room = Room::new(&[("audio.min_gap_seconds", "0")]);
        room.ends(SPARK, "a", 0, Outcome::Playing);
        assert_eq!([room.ask(SPARK, 1), room.ask(AUDITION, 19)], ["another sound is playing"; 2]);
        assert_eq!(room.ask(SPARK, 20), "");
    }

    #[test]
    fn a_clock_that_was_far_ahead_does_not_silence_the_present() {
        let room = Room::new(&[]);
        assert_eq!([room.ask(SPARK, 1_000_000), room.ask(SPARK, 100)], ["", ""]);
        assert!(room.ask(SPARK, 90).contains("gap"));
    }

    #[test]
    fn quiet_hours_may_span_midnight() {
        let quiet = |hours| [0, 6, 7, 21, 22].map(|hour| covers(hours, NaiveTime::from_hms_opt(hour, 0, 0).unwrap()));
        assert_eq!(quiet("22:00-07:00"), [true, true, false, false, true]);
        assert_eq!(quiet("07:00-22:00"), [false, false, true, true, false]);
    }

    #[test]
    fn only_a_whole_number_up_to_100_is_a_ceiling() {
        assert_eq!(["0", " 35 ", "100"].map(|text| parse_ceiling(text.as_ref())), [Some(0), Some(35), Some(100)]);
        assert_eq!(["", "loud", "101", "-1", "3.5", "50%", "1e1"].map(|text| parse_ceiling(text.as_ref())), [None; 7]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

        #[test]
        fn no_run_of_requests_breaks_the_gap_or_the_budget(steps in prop::collection::vec((0..4usize, 0..200i64), 80)) {
            let (room, mut now, mut heard) = (Room::new(&[]), 0, Vec::new());
            for (choice, pause) in steps {
                now += pause;
                let (sound, budget) = [(SPARK, 6), (SAY, 6), (ATTENTION, 8), (AUDITION, 0)][choice];
                let played = room.ask(sound, now).is_empty();
                if budget > 0 {
                    let within = |seconds| heard.iter().filter(|at| now - **at < seconds).count();
                    prop_assert_eq!(played, within(30) == 0 && within(3600) < budget);
                    heard.extend(played.then_some(now));
                }
            }
        }
    }
}
