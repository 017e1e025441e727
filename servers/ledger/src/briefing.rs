//! What the hook tells the model: the practice at a session's start, and one line at each turn's.

use backchannel_conventions::{CORE, skill};
use backchannel_schema::config::Key;
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Config, Stamp, keys};
use chrono::Timelike;

/// The opening of the core skill, the conventions that the person has switched on, and what they have switched off.
pub fn practice(config: &Config) -> String {
    let lead = skill(CORE).map_or("", |skill| skill.lead());
    let on = config.channels();
    let mut off: Vec<_> =
        Channel::ALL.iter().filter(|channel| !on.contains(channel)).map(|channel| channel.as_str()).collect();
    off.extend((!config.flag(&keys::FORECAST)).then_some("forecasts"));
    let habits = crate::onboarding::habits(config);
    if off.is_empty() {
        format!("{lead}{habits}")
    } else {
        format!("{lead}{habits}\nThe person has switched these off: {}.", off.join(", "))
    }
}

/// The clock, and the settings that the model could not otherwise know.
pub fn context_line(config: &Config, now: Stamp) -> String {
    let clock = config.flag(&keys::TIME_HOOK).then(|| clock(now));
    let habits = [&keys::SALIENCE, &keys::REVISION, &keys::GIFTS, &keys::ROSTER].map(|key| {
        format!("{}:{}", key.name.trim_end_matches(".enabled"), if config.flag(key) { "on" } else { "off" })
    });
    let window = |key: &Key, what: &str| match config.text(key) {
        Some("never") => format!("never open {what}"),
        Some("always") => format!("you may open {what}"),
        _ => format!("ask before opening {what}"),
    };
    let windows = [window(&keys::WINDOW_BROWSER, "a browser"), window(&keys::WINDOW_EDITOR, "an editor tab")];
    let settings =
        format!("conventions: {}. lengths: {}. windows: {}.", habits.join(" "), lengths(config), windows.join("; "));
    let request =
        config.channels().contains(&Channel::Signature).then(|| "Open and close with a signature line.".into());
    [clock, Some(settings), request].into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Why an unsigned turn may not stop. It shows the form, for a model that has lost the practice.
pub fn signature_request(config: &Config, now: Stamp) -> String {
    let stamp = if config.flag(&keys::TIME_HOOK) { now.clock() } else { "--:--".into() };
    format!(
        "this turn has no closing signature. Don't repeat your reply; end with that line, in this form but true of you: \
         `[{stamp}]` 😐 🧩 - fix `»` still; a few words"
    )
}

fn clock(now: Stamp) -> String {
    let part = match now.local().hour() {
        0..5 => "small hours",
        5..12 => "morning",
        12..17 => "afternoon",
        17..21 => "evening",
        _ => "night",
    };
    format!("Turn starting {} at {} ({part}).", now.local().format("%A, %B %-d, %Y"), now.clock())
}

/// The limit that most channels share, and the exceptions.
fn lengths(config: &Config) -> String {
    let limits: Vec<_> = config.channels().into_iter().map(|channel| (channel, config.max_chars(channel))).collect();
    let sharing = |limit: &usize| limits.iter().filter(|(_, other)| other == limit).count();
    let usual = limits.iter().rev().map(|(_, limit)| *limit).max_by_key(sharing).unwrap_or_default();
    let others: String = limits
        .iter()
        .filter(|(_, limit)| *limit != usual)
        .map(|(channel, limit)| format!(" {channel}:{limit}"))
        .collect();
    if others.is_empty() { format!("{usual} all") } else { format!("{usual} except{others}") }
}
