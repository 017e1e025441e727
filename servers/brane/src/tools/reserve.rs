//! `reserve`.

use backchannel_schema::{Problems, Result, refuse};
use backchannel_serve::Call;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::agent::Running;
use super::loose::{Loose, Several};
use super::replies::{fitting, reply};
use crate::narratives;
use crate::reservations::{self, FoldPath, LONGEST_REASON, MOST_MINUTES, MOST_PATHS, USUAL_MINUTES};
use crate::seats::Active;

const MOST_CLASHES_NAMED: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub struct ReserveArgs {
    #[serde(default, alias = "path")]
    paths: Several<String>,
    reason: Option<String>,
    /// Default 60, most 1440
    minutes: Option<Loose<u32>>,
    /// Give up paths, or all yours
    release: Option<Loose<bool>>,
}

pub fn reserve(running: &Running, call: &Call, args: ReserveArgs) -> Result<String> {
    let minutes = args.minutes.map_or(USUAL_MINUTES, |minutes| minutes.0);
    let reason = args.reason.as_deref().filter(|reason| !reason.trim().is_empty());
    let mut problems = Problems::default();
    problems.add_if(!(1..=MOST_MINUTES).contains(&minutes), &format!("`minutes` must be from 1 to {MOST_MINUTES}"));
    problems.add_if(
        args.paths.0.len() > MOST_PATHS,
        &format!("`paths` takes at most {MOST_PATHS}; reserve their directory"),
    );
    reason.inspect(|reason| problems.check_text("reason", reason, LONGEST_REASON));
    problems.into_result()?;

    let agent = running.agent(call)?;
    let (project, store, now) = (&agent.caller.project, &running.brane.store, call.now.0);
    let cwd = std::env::current_dir().ok().filter(|cwd| cwd.starts_with(&project.root)).unwrap_or(project.root.clone());
    let paths: Vec<_> = args.paths.0.iter().map(|path| FoldPath::parse(path, &cwd, project)).collect::<Result<_>>()?;
    let fold = store.read(|db| Ok(narratives::get(db, &agent.nid)?.and_then(|own| own.fold)))?.unwrap_or_default();
    let holder = (fold.as_str(), &agent.nid);

    let outcome = if args.release.unwrap_or_default().0 {
        let released =
            store.write(|tx| reservations::release(tx, holder, &paths, &Active::read(tx, &call.home)?, now))?;
        json!({ "released": fitting(released).0 })
    } else if paths.is_empty() {
        let (held, omitted) = fitting(store.read(|db| Ok(reservations::in_fold(db, &fold, now)?))?);
        json!({ "reservations": held, "omitted": omitted })
    } else {
        let expires_at = now + i64::from(minutes) * 60_000;
        let clashes = store.write(|tx| reservations::claim(tx, holder, &paths, reason, (now, expires_at)))?;
        if !clashes.is_empty() {
            let active = store.read(|db| Ok(Active::read(db, running.brane.home())?))?;
            let named = clashes.iter().take(MOST_CLASHES_NAMED).map(|claim| claim.describe(&active, now));
            let advice = match clashes.iter().any(|claim| active.contains(&claim.holder)) {
                true => "Ask the holder through narrate, or leave those paths out",
                false => "To free an ended agent's claims, call again with release: true",
            };
            refuse!("`paths`: nothing was reserved. {}. {advice}", named.collect::<Vec<_>>().join("; "));
        }
        json!({ "reserved": fitting(paths).0, "expires_at": expires_at })
    };
    Ok(reply(outcome))
}
