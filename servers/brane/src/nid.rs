//! The id of a narrative.

use std::fmt;

use backchannel_schema::fingerprint;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use serde::Serialize;

/// An id like `claude-4c7289d1`. It is safe as a file name and as a command's argument.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Nid(String);

impl Nid {
    /// `None` if `text` cannot be an id. Whether such a narrative exists is another matter.
    pub fn parse(text: &str) -> Option<Self> {
        let well_formed = text.len() <= 64
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.contains('-')
            && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'));
        well_formed.then(|| Self(text.to_owned()))
    }

    /// The same `agent_type` and `seed` always give the same id.
    pub(crate) fn derive(agent_type: &str, seed: &str) -> Self {
        let prefix: String = agent_type.chars().filter(char::is_ascii_alphanumeric).take(32).collect();
        Self(format!("{}-{}", if prefix.is_empty() { "agent" } else { &prefix }, &fingerprint(seed)[..8]))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Nid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl ToSql for Nid {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(assign)
    }
}

impl FromSql for Nid {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Self::parse(value.as_str()?).ok_or(FromSqlError::InvalidType)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_is_never_a_path_or_a_flag() {
        for bad in ["", "self", "../a-b", "a-b/c", "-t", ".a-b", "a-b c", "a-b@c", "a-b:3"] {
            assert_eq!(Nid::parse(bad), None, "{bad}");
        }
        assert!(Nid::parse("goose-aa11zz22").is_some());
    }

    #[test]
    fn a_derived_id_is_well_formed_whatever_the_agent_is_called() {
        for agent in ["claude", "claude-ai", "../..", "日本"] {
            let nid = Nid::derive(agent, "seed");
            assert_eq!(Nid::parse(nid.as_str()), Some(nid));
        }
    }
}
