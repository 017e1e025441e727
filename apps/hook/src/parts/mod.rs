//! Each feature's share of the hook.

mod brane;
mod capture;
mod checklist;
mod ledger;
mod messages;
mod mind;
mod notes;

use backchannel_schema::Result;

use crate::{Moment, Response};

type Part = fn(&Moment, &mut Response) -> Result<()>;

/// Each with the server that it belongs to, in the order in which they speak, and so in which they get room.
#[rustfmt::skip]
pub const ALL: &[(&str, Part)] = &[
    ("ledger", ledger::run),
    ("charts", checklist::run),
    ("brane", brane::run),
    ("brane", capture::run),
    ("mind", mind::run),
    ("messages", messages::run),
    ("messages", notes::run),
];
