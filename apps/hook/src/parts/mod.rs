//! Each feature's share of the hook.

mod brane;
mod capture;
mod checklist;
mod desk;
mod ledger;
mod messages;
mod mind;
mod needs;
mod notes;
mod recap;

use backchannel_schema::Result;

use crate::{Moment, Response};

type Part = fn(&Moment, &mut Response) -> Result<()>;

/// Each with the server that it belongs to, in the order in which they speak, and so in which they get room.
#[rustfmt::skip]
pub const ALL: &[(&str, Part)] = &[
    ("ledger", ledger::run),
    ("ledger", needs::run),
    ("ledger", recap::run),
    ("desk", desk::run),
    ("charts", checklist::run),
    ("brane", brane::run),
    ("brane", capture::run),
    ("mind", mind::run),
    ("messages", messages::run),
    ("messages", notes::run),
];
