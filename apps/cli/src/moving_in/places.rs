//! Which project a row belongs to. The original kept only a working directory, and for a message not even that, but
//! retractions are replayed and notes offered only in their own project.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::rc::Rc;

use backchannel_hosts::Project;
use backchannel_schema::Stamp;

#[derive(Default)]
pub struct Places {
    directories: HashMap<String, Rc<Project>>,
    sessions: HashMap<String, BTreeMap<Stamp, Rc<Project>>>,
}

impl Places {
    /// The project that holds `cwd` today. A path from another kind of system is in none.
    pub fn containing(&mut self, cwd: Option<String>) -> Option<Rc<Project>> {
        let known = self.directories.entry(cwd.filter(|cwd| Path::new(cwd).is_absolute())?);
        Some(known.or_insert_with_key(|cwd| Project::containing(cwd.as_ref()).into()).clone())
    }

    pub fn note_turn(&mut self, session: &str, at: Stamp, cwd: Option<String>) {
        if let Some(project) = self.containing(cwd) {
            self.sessions.entry(session.into()).or_default().insert(at, project);
        }
    }

    /// The project of the turn that `session` was in at `at`.
    pub fn during(&self, session: &str, at: Stamp) -> Option<&Project> {
        Some(self.sessions.get(session)?.range(..=at).next_back()?.1)
    }
}
