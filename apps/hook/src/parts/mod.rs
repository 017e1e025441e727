//! Each feature's share of the hook.

mod ledger;
mod notes;
mod messages;

use backchannel_schema::Result;

use crate::{Moment, Response};

type Part = fn(&Moment, &mut Response) -> Result<()>;

/// In the order in which they speak, and so in which they get room.
#[rustfmt::skip]
pub const ALL: &[(&str, Part)] = &[
    ("ledger", ledger::run),
    ("messages", messages::run),
    ("notes", notes::run),
];
