//! Whether an entry still stands. This is never stored: it follows from the entries that point at it.

use rusqlite::{Connection, Row};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::Result;
use crate::vocabulary::LinkKind;

crate::vocabulary! {
    Status { Stands = "stands", Amended = "amended", Retracted = "retracted" }
}

/// The standing of some entries.
#[derive(Debug, Default)]
pub struct Standings(FxHashMap<i64, (Status, i64)>);

/// An entry that points at an earlier one.
pub struct Link {
    pub id: i64,
    pub target: i64,
    pub kind: LinkKind,
}

impl Standings {
    /// Knows the standing of these entries, at a cost that depends only on the links to them.
    pub fn of(connection: &Connection, ids: impl IntoIterator<Item = i64>) -> Result<Self> {
        let mut statement =
            connection.prepare_cached("SELECT id, corrects_id, corrects_kind FROM entries WHERE corrects_id = ?")?;
        let mut pending: Vec<i64> = ids.into_iter().collect();
        let mut seen: std::collections::HashSet<i64> = pending.iter().copied().collect();
        let mut links = Vec::new();
        while let Some(id) = pending.pop() {
            for link in statement.query_map([id], Link::read)? {
                let link = link?;
                if seen.insert(link.id) {
                    pending.push(link.id);
                }
                links.push(link);
            }
        }
        Ok(Self::decide(links))
    }

    /// Knows the standing of every entry.
    pub fn all(connection: &Connection) -> Result<Self> {
        let mut statement = connection
            .prepare_cached("SELECT id, corrects_id, corrects_kind FROM entries WHERE corrects_id IS NOT NULL")?;
        Ok(Self::decide(statement.query_map([], Link::read)?.collect::<Result<_, _>>()?))
    }

    /// Knows the standing that these links give.
    pub fn decide(mut links: Vec<Link>) -> Self {
        // A link always points at a lower id, so going from the newest down settles each link before it is applied.
        links.sort_unstable_by_key(|link| -link.id);
        let mut standings = Self(FxHashMap::with_capacity_and_hasher(links.len(), FxBuildHasher));
        for link in links {
            let status = match link.kind {
                LinkKind::Retracts => Status::Retracted,
                LinkKind::Amends => Status::Amended,
                LinkKind::Resolves => continue,
            };
            if !standings.is_retracted(link.id) && status > standings.status(link.target) {
                standings.0.insert(link.target, (status, link.id));
            }
        }
        standings
    }

    pub fn status(&self, id: i64) -> Status {
        self.0.get(&id).map_or(Status::Stands, |(status, _)| *status)
    }

    /// The newest entry that gives `id` its status and has not been retracted itself.
    pub fn by(&self, id: i64) -> Option<i64> {
        self.0.get(&id).map(|(_, by)| *by)
    }

    pub fn is_retracted(&self, id: i64) -> bool {
        self.status(id) == Status::Retracted
    }
}

/// Whether one entry is retracted.
pub fn is_retracted(connection: &Connection, id: i64) -> Result<bool> {
    Ok(Standings::of(connection, [id])?.is_retracted(id))
}

impl Link {
    /// From `id`, `corrects_id` and `corrects_kind`.
    pub fn read(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self { id: row.get(0)?, target: row.get(1)?, kind: row.get(2)? })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The rule as the manual states it.
    fn by_definition(links: &[(i64, i64, LinkKind)], id: i64) -> (Status, Option<i64>) {
        let newest = |wanted| {
            let live = |link: &&(i64, i64, LinkKind)| by_definition(links, link.0).0 != Status::Retracted;
            links.iter().filter(|link| link.1 == id && link.2 == wanted).filter(live).map(|link| link.0).max()
        };
        match (newest(LinkKind::Retracts), newest(LinkKind::Amends)) {
            (Some(by), _) => (Status::Retracted, Some(by)),
            (_, Some(by)) => (Status::Amended, Some(by)),
            _ => (Status::Stands, None),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_chain_of_links_reads_as_defined(picks in prop::collection::vec((0..100i64, 0..3usize), 0..14)) {
            let links: Vec<_> = (1..).zip(picks).map(|(id, (back, kind))| (id, back % id, LinkKind::ALL[kind])).collect();
            let connection = Connection::open_in_memory().unwrap();
            connection.execute_batch("CREATE TABLE entries (id, corrects_id, corrects_kind)").unwrap();
            for link in &links {
                connection.execute("INSERT INTO entries VALUES (?, ?, ?)", *link).unwrap();
            }
            let all = Standings::all(&connection).unwrap();
            for id in 0..=links.len() as i64 {
                let one = Standings::of(&connection, [id]).unwrap();
                prop_assert_eq!((all.status(id), all.by(id)), by_definition(&links, id));
                prop_assert_eq!((one.status(id), one.by(id)), by_definition(&links, id));
            }
        }
    }
}
