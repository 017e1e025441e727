//! Advisory, expiring claims on paths in a fold.

use std::path::{Component, Path, PathBuf};

use backchannel_hosts::Project;
use backchannel_schema::{Result, refuse};
use backchannel_text::{clip, one_line};
use rusqlite::{Connection, Transaction, params};
use serde::Serialize;

use crate::seats::Active;
use crate::{Millis, Nid, narratives};

pub const USUAL_MINUTES: u32 = 60;
pub const MOST_MINUTES: u32 = 24 * 60;
pub const MOST_PATHS: usize = 200;
pub const LONGEST_REASON: usize = 200;
const LONGEST_PATH: usize = 1000;

/// A path relative to a worktree's root, so the same in each worktree of a fold. `.` is the whole fold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FoldPath(String);

impl FoldPath {
    /// `path`, which need not exist, as seen from `cwd`. `None` if it lies in no worktree of `project`.
    pub fn locate(path: &Path, cwd: &Path, project: &Project) -> Option<Self> {
        let path = resolve(&cwd.join(path));
        let nearest = Project::containing(&path);
        let root = if nearest.repository == project.repository { &nearest.root } else { &project.root };
        let inside = path.strip_prefix(root).ok()?.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        Some(Self(if inside.is_empty() { ".".to_owned() } else { inside }))
    }

    /// What an agent asks to reserve.
    pub fn parse(text: &str, cwd: &Path, project: &Project) -> Result<Self> {
        let folder = ["**/*", "**", "*"].iter().find_map(|all| text.strip_suffix(all));
        let path = folder.filter(|folder| folder.is_empty() || folder.ends_with('/')).unwrap_or(text);
        if text.trim().is_empty() || text.len() > LONGEST_PATH || path.contains(|c: char| c == '*' || c.is_control()) {
            refuse!("`paths`: {:?} is not a path; name files or directories, with no wildcards", clip(text, 80));
        }
        match Self::locate(Path::new(path), cwd, project) {
            Some(path) => Ok(path),
            None => refuse!("`paths`: {text} is outside your project; give a path under {}", project.root.display()),
        }
    }

    fn covers(&self, other: &Self) -> bool {
        self.0 == "." || other.0.strip_prefix(&self.0).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    fn overlaps(&self, others: &[Self]) -> bool {
        others.iter().any(|other| self.covers(other) || other.covers(self))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

/// Follows links as far as the path exists, so that two names for one file are one claim.
fn resolve(path: &Path) -> PathBuf {
    let existing =
        path.ancestors().find_map(|start| Some((start.canonicalize().ok()?, path.strip_prefix(start).ok()?)));
    let (mut resolved, rest) = existing.unwrap_or((PathBuf::new(), path));
    for part in rest.components() {
        match part {
            Component::ParentDir => drop(resolved.pop()),
            Component::CurDir => {}
            part => resolved.push(part),
        }
    }
    resolved
}

#[derive(Clone, Debug, Serialize)]
pub struct Reservation {
    pub path: FoldPath,
    pub holder: Nid,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    pub expires_at: Millis,
}

impl Reservation {
    pub fn minutes_left(&self, now: Millis) -> i64 {
        (self.expires_at - now + 59_999) / 60_000
    }

    /// Like `"src/auth" is reserved by claude-4c7289d1 for 42 more min, reason "token refresh"`.
    pub fn describe(&self, active: &Active, now: Millis) -> String {
        let minutes = self.minutes_left(now);
        let ended = if active.contains(&self.holder) { "" } else { " (which has ended)" };
        let reason = self.reason.as_ref().map_or_else(String::new, |reason| format!(", reason {reason:?}"));
        format!("{:?} is reserved by {}{ended} for {minutes} more min{reason}", clip(&self.path.0, 200), self.holder)
    }
}

/// The claims in `fold` that have not expired.
pub fn in_fold(db: &Connection, fold: &str, now: Millis) -> rusqlite::Result<Vec<Reservation>> {
    db.prepare_cached("SELECT path, narrative, reason, expires_at FROM reservations WHERE fold = ? AND expires_at > ?")?
        .query_map(params![fold, now], |row| {
            let path = FoldPath(row.get(0)?);
            Ok(Reservation { path, holder: row.get(1)?, reason: row.get(2)?, expires_at: row.get(3)? })
        })?
        .collect()
}

/// The unexpired claims of `nid`, by path.
pub fn held_by(db: &Connection, nid: &Nid, now: Millis) -> rusqlite::Result<Vec<Reservation>> {
    let fold = narratives::get(db, nid)?.and_then(|narrative| narrative.fold);
    let mut held = fold.map_or(Ok(Vec::new()), |fold| in_fold(db, &fold, now))?;
    held.retain(|claim| claim.holder == *nid);
    Ok(held)
}

/// Those of `held` that are not `nid`'s, and that cover one of `paths` or lie under it.
pub fn clashes(mut held: Vec<Reservation>, nid: &Nid, paths: &[FoldPath]) -> Vec<Reservation> {
    held.retain(|claim| claim.holder != *nid && claim.path.overlaps(paths));
    held
}

/// Claims or renews all of `paths`. If another narrative holds any, it claims none and returns the clashes.
pub fn claim(
    tx: &Transaction,
    (fold, nid): (&str, &Nid),
    paths: &[FoldPath],
    reason: Option<&str>,
    (now, expires_at): (Millis, Millis),
) -> Result<Vec<Reservation>> {
    let held = in_fold(tx, fold, now)?;
    let kept = held.iter().filter(|claim| claim.holder == *nid && !paths.contains(&claim.path)).count();
    if kept + paths.len() > MOST_PATHS {
        refuse!("`paths`: you may hold {MOST_PATHS} at once; reserve their directory, or release some");
    }
    let clashes = clashes(held, nid, paths);
    if clashes.is_empty() {
        tx.execute("DELETE FROM reservations WHERE expires_at <= ?", [now])?;
        let mut insert = tx.prepare_cached(
            "INSERT INTO reservations (fold, path, narrative, reason, expires_at) VALUES (?, ?, ?, ?, ?)
             ON CONFLICT DO UPDATE SET reason = coalesce(excluded.reason, reason), expires_at = excluded.expires_at",
        )?;
        for path in paths {
            insert.execute(params![fold, path.0, nid, reason.map(one_line), expires_at])?;
        }
    }
    Ok(clashes)
}

/// Gives up `nid`'s claims on or under `paths`, or all its claims if there are none, and returns them. The claims of
/// an agent that has ended, and so cannot be asked, go too if they are in the way of `paths`.
pub fn release(
    tx: &Transaction,
    (fold, nid): (&str, &Nid),
    paths: &[FoldPath],
    active: &Active,
    now: Millis,
) -> Result<Vec<FoldPath>> {
    let mut released = Vec::new();
    for Reservation { path, holder, .. } in in_fold(tx, fold, now)? {
        let is_own = holder == *nid && (paths.is_empty() || paths.iter().any(|given| given.covers(&path)));
        if is_own || (holder != *nid && !active.contains(&holder) && path.overlaps(paths)) {
            let delete = "DELETE FROM reservations WHERE fold = ? AND path = ? AND narrative = ?";
            tx.prepare_cached(delete)?.execute(params![fold, path.0, holder])?;
            released.push(path);
        }
    }
    Ok(released)
}
