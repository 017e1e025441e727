//! What spans the features: for the person, what needs them; for an agent, the thread that it has lost.
//!
//! The hook keeps [`presence`], a row for each live session. [`status`] joins those to the ledger, the messagebox, the
//! desk and brane, for the command line and the console. [`answers`] takes an answer to the agent whose need it was.
//! [`recap`] writes what an agent is told after a compaction or a resume.

pub mod answers;
pub mod presence;
pub mod recap;
pub mod status;
