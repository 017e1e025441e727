//! Which narrative the person means. They may have seen only a session's id, and nobody likes to type a whole one.

use anyhow::{Result, bail};
use backchannel_brane_server::activity::{self, MOST_ENDED_PEERS, Peer, Status};
use backchannel_brane_server::narratives::{self, Narrative};
use backchannel_brane_server::{Brane, Nid, sessions};
use backchannel_text::clip;

pub const HELP: &str = "An agent's id from `list`, the start of it, or its session's id";

/// With less, a forgotten id would let a message's first word pass for one.
const SHORTEST: usize = 4;

/// The narrative with this id, or else the only recent one that `name` abbreviates. Running agents come first.
pub fn narrative(brane: &Brane, name: &str) -> Result<Narrative> {
    let name = name.trim().trim_start_matches('@');
    let found = brane.store.peek(|db| {
        if let Some(exact) = Nid::parse(name).map(|id| narratives::get(db, &id)).transpose()?.flatten() {
            return Ok(vec![exact]);
        }
        let mut meant = Vec::new();
        for peer in activity::peers(db, brane.home(), MOST_ENDED_PEERS)? {
            if abbreviates(&name.to_lowercase(), &peer, sessions::latest(db, &peer.nid)?.as_deref()) {
                meant.push(peer);
            }
        }
        if meant.iter().any(|peer| peer.status == Status::Active) {
            meant.retain(|peer| peer.status == Status::Active);
        }
        Ok(meant.iter().filter_map(|peer| narratives::get(db, &peer.nid).transpose()).collect::<Result<_, _>>()?)
    })?;
    let (mut found, name) = (found.unwrap_or_default(), clip(name, 70));
    match found.len() {
        0 => bail!("there is no narrative {name:?}; `backchannel list --all` gives ids like claude-4c7289d1"),
        1 => Ok(found.remove(0)),
        count => {
            let ids: Vec<_> = found.iter().take(5).map(|narrative| narrative.id.as_str()).collect();
            bail!("{name:?} fits {count} agents; name one, such as {}", ids.join(" or "))
        }
    }
}

fn abbreviates(name: &str, peer: &Peer, session: Option<&str>) -> bool {
    let id = peer.nid.as_str();
    let digits = id.rsplit('-').next();
    name.len() >= SHORTEST && [Some(id), digits, session].into_iter().flatten().any(|whole| whole.starts_with(name))
}
