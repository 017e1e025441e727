//! Settings. A choice already made here wins, and those that delete or publish are the person's to make again.

use backchannel_schema::config::Key;
use backchannel_schema::config::edit::{self, Origin, Setting};
use backchannel_schema::{Config, Error, Result, Stamp, keys};
use backchannel_text::{clip, one_line};
use rusqlite::Connection;

use super::intake::{Count, Intake};

/// Returns the count, and a line for each setting that stays behind.
pub fn bring(theirs: &Config, ledger: &Connection, now: Stamp) -> Result<(Count, Vec<String>)> {
    let ours = Config::read(ledger)?;
    let (mut intake, mut left) = (Intake::new(ledger, "config", "settings"), Vec::new());
    let mut stored: Vec<_> = edit::list(theirs).into_iter().filter(|it| theirs.stored(&it.key).is_some()).collect();
    // The dwelling can be switched on only once it has a path.
    stored.sort_by_key(|setting| setting.key == keys::DWELLING.name);
    for setting in stored.iter().filter(|setting| setting.key != keys::SHARE_OPTED_IN.name) {
        let (name, mut value) = (setting.key.as_str(), setting.value.clone().unwrap_or_default());
        if name == keys::ONBOARDING_ANSWERED.name {
            value = format!("{},{value}", ours.text(&keys::ONBOARDING_ANSWERED).unwrap_or_default());
        }
        let obstacle = match obstacle(setting, &ours) {
            Some(obstacle) => Some(obstacle),
            None => {
                let is_news =
                    Key::named(name).is_some_and(|key| key.kind.canonical(&value).as_deref() != ours.chosen(key));
                let store = || Ok(is_news.then(|| edit::set(ledger, name, &value, now)).transpose()?.map(|_| 0));
                match intake.once(&format!("{name}={:?}", setting.value), None, store) {
                    Err(Error::Refused(why)) => Some(why.trim_start_matches("`value`: ").to_owned()),
                    stored => stored.map(|_| None)?,
                }
            }
        };
        let shown = one_line(&clip(theirs.stored(name).unwrap_or_default(), 60));
        // A key that we don't know may hold anything, a secret included.
        let shown = if setting.source == Origin::Unknown { String::new() } else { format!(" = {shown}") };
        left.extend(obstacle.map(|why| format!("{}{shown}: {why}", one_line(&clip(name, 60)))));
    }
    Ok((intake.count, left))
}

/// Why a setting may not be carried over.
fn obstacle(theirs: &Setting, ours: &Config) -> Option<String> {
    let Setting { key: name, value, source, .. } = theirs;
    let here = Setting::of(ours, name);
    Some(match source {
        Origin::Unknown => "not a setting here".into(),
        // `edit::set` would tidy `TRUE` into a consent that was never in force.
        Origin::Default => "not a valid value, so it had no effect".into(),
        _ if here.value == *value || name == keys::ONBOARDING_ANSWERED.name => return None,
        _ if name == keys::RETENTION_DAYS.name || name == keys::SHARE.name => {
            format!("yours to choose again, with `backchannel config set {name} {}`", value.as_ref()?)
        }
        _ if here.source == Origin::Override => format!("kept at {}, as you have set it here", here.value?),
        Origin::Override => return None,
    })
}
