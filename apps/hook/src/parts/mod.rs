//! Each feature's share of the hook.

mod ledger;
mod checklist;
mod capture;
mod brane;
mod mind;

use backchannel_schema::Result;

use crate::{Moment, Response};

type Part = fn(&Moment, &mut Response) -> Result<()>;

/// In the order in which they speak, and so in which they get room.
#[rustfmt::skip]
pub const ALL: &[(&str, Part)] = &[
    ("ledger", ledger::run),
    ("checklist", checklist::run),
    ("brane", brane::run),
    ("capture", capture::run),
    ("mind", mind::run),
];
