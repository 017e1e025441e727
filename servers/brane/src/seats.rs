//! Which narratives are active.
//!
//! Each brane server holds a [`Pulse`], a beacon named for its host process. A *seat* says that a host process is on a
//! narrative. A hook makes one with no server named, and it counts while that host has a live server that is not on
//! another narrative. A server's first call puts its own name on the seat, and from then it counts while that server
//! lives. So nothing has to be cleaned up for an agent to read as ended.

use std::collections::BTreeMap;

use backchannel_hosts::Process;
use backchannel_schema::Home;
use rusqlite::{Connection, Result, Transaction, params};

use crate::beacons::{self, Held};
use crate::{Millis, Nid};

/// How long a hook's seat is kept while its host has no server, which may still be starting.
const SERVER_START_MS: Millis = 10 * 60_000;

/// A host process, by pid and start time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HostKey(String);

impl HostKey {
    pub fn new(process: Option<Process>) -> Self {
        Self(process.map_or_else(|| "unknown".to_owned(), |Process { pid, started }| format!("{pid}-{started}")))
    }
}

const FOLDER: &str = "run/servers";

/// A server's sign of life.
#[derive(Debug)]
pub struct Pulse {
    beacon: Held,
    host: HostKey,
}

impl Pulse {
    pub fn start(home: &Home, host: HostKey) -> backchannel_schema::Result<Self> {
        Ok(Self { beacon: Held::new(home, FOLDER, [host.0.as_str()])?, host })
    }

    /// False once its name has been deleted, as when the person clears the data directory.
    pub fn is_visible(&self) -> bool {
        self.beacon.is_named()
    }

    pub fn sitter(&self) -> Sitter<'_> {
        Sitter::Server { host: &self.host, id: &self.beacon.id }
    }
}

/// Who reports that a host is on a narrative.
#[derive(Clone, Copy, Debug)]
pub enum Sitter<'a> {
    Server {
        host: &'a HostKey,
        id: &'a str,
    },
    /// `alone` if the host process runs one session at a time, so that it has now left any other.
    Hook {
        host: &'a HostKey,
        alone: bool,
    },
}

impl Sitter<'_> {
    pub(crate) fn host(&self) -> &str {
        let (Self::Server { host, .. } | Self::Hook { host, .. }) = self;
        &host.0
    }
}

pub(crate) fn is_seated(db: &Connection, nid: &Nid, sitter: Sitter) -> Result<bool> {
    let server = if let Sitter::Server { id, .. } = sitter { Some(id) } else { None };
    db.prepare_cached("SELECT 1 FROM seats WHERE host = ? AND narrative = ? AND server = coalesce(?, server)")?
        .exists(params![sitter.host(), nid, server])
}

/// Whether `host` has not left `nid`.
pub(crate) fn is_on(db: &Connection, host: &HostKey, nid: &Nid) -> Result<bool> {
    is_seated(db, nid, Sitter::Hook { host, alone: false })
}

pub(crate) fn sit(tx: &Transaction, home: &Home, nid: &Nid, sitter: Sitter, now: Millis) -> Result<()> {
    let host = sitter.host();
    let server = match sitter {
        Sitter::Server { id, .. } => {
            let replaced = "DELETE FROM seats WHERE host = ? AND (server = ? OR (server = '' AND narrative = ?))";
            tx.execute(replaced, params![host, id, nid])?;
            forget_dead(tx, home, now)?;
            id
        }
        Sitter::Hook { alone, .. } => {
            tx.execute("DELETE FROM seats WHERE host = ? AND ?", params![host, alone])?;
            ""
        }
    };
    let seat = "INSERT OR REPLACE INTO seats (host, narrative, server, since) VALUES (?, ?, ?, ?)";
    tx.execute(seat, params![host, nid, server, now]).map(drop)
}

fn forget_dead(tx: &Transaction, home: &Home, now: Millis) -> Result<()> {
    let hosts = serde_json::json!(live_servers(home).keys().collect::<Vec<_>>()).to_string();
    let dead = "DELETE FROM seats WHERE since < ? AND host NOT IN (SELECT value FROM json_each(?))";
    tx.execute(dead, params![now - SERVER_START_MS, hosts]).map(drop)
}

/// The host's session on `nid` is over.
pub(crate) fn leave(tx: &Transaction, nid: &Nid, host: &str) -> Result<()> {
    tx.execute("DELETE FROM seats WHERE host = ? AND narrative = ?", params![host, nid]).map(drop)
}

/// The ids of the live servers of each host process.
fn live_servers(home: &Home) -> BTreeMap<String, Vec<String>> {
    let mut hosts = BTreeMap::<_, Vec<_>>::new();
    for server in beacons::live(home, FOLDER, |_| true) {
        hosts.entry(server.topic).or_default().push(server.id);
    }
    hosts
}

/// The narratives whose agents are running.
#[derive(Debug, Default)]
pub struct Active {
    hosts: BTreeMap<Nid, String>,
}

impl Active {
    pub fn read(db: &Connection, home: &Home) -> Result<Self> {
        let mut active = Self::default();
        let mut select = db.prepare_cached("SELECT narrative, server FROM seats WHERE host = ? ORDER BY since DESC")?;
        for (host, servers) in live_servers(home) {
            let seats: Vec<(Nid, String)> =
                select.query_map([&host], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_>>()?;
            let unclaimed = servers.iter().filter(|id| seats.iter().all(|(_, server)| server != *id)).count();
            let served = seats.iter().filter(|(_, server)| servers.contains(server));
            let awaiting_a_call = seats.iter().filter(|(_, server)| server.is_empty()).take(unclaimed);
            active.hosts.extend(served.chain(awaiting_a_call).map(|(nid, _)| (nid.clone(), host.clone())));
        }
        Ok(active)
    }

    pub fn contains(&self, nid: &Nid) -> bool {
        self.hosts.contains_key(nid)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Nid> {
        self.hosts.keys()
    }

    /// The tmux session that each active narrative runs in, if we started its host. It bears the narrative's own id,
    /// unless the host has moved on from the narrative that it was started for.
    pub fn panes(&self, db: &Connection) -> Result<BTreeMap<Nid, Nid>> {
        let mut panes = BTreeMap::new();
        let hosts = serde_json::json!(self.hosts.values().collect::<Vec<_>>()).to_string();
        let mut select =
            db.prepare_cached("SELECT narrative, host FROM launches WHERE host IN (SELECT value FROM json_each(?))")?;
        for launch in select.query_map([hosts], |row| Ok((row.get::<_, Nid>(0)?, row.get::<_, String>(1)?)))? {
            let (pane, host) = launch?;
            let on_host = self.hosts.iter().filter(|(_, other)| **other == host).map(|(nid, _)| nid);
            if let Some(nid) = on_host.max_by_key(|nid| **nid == pane) {
                panes.insert(nid.clone(), pane);
            }
        }
        Ok(panes)
    }
}

/// The narrative that a host process is on, if it is on just one.
pub fn narrative_on(db: &Connection, host: &HostKey) -> Result<Option<Nid>> {
    let select = "SELECT iif(count(DISTINCT narrative) = 1, narrative, NULL) FROM seats WHERE host = ?";
    db.query_row(select, [&host.0], |row| row.get(0))
}
