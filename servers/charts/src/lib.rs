//! The server that draws charts, digests and diagrams in text.
//!
//! The drawing is done by `backchannel-charts` and `backchannel-diagrams`; `tools` only turns arguments into calls of
//! them. The server never writes. It reads the ledger when a call names a `seriesKey`, and needs no database otherwise.

mod tools;

use backchannel_serve::Server;

/// A host that loads tools on demand shows the model only this, until it asks for more.
const ABOUT: &str = "Draws diagrams (from mermaid too), small charts and checklist summaries as text for your reply.";

pub fn server() -> Server {
    Server::new("backchannel-charts", tools::all()).instructions(|_| ABOUT.into())
}
