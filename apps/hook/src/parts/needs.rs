use crate::{Moment, Response};

pub fn run(_: &Moment, _: &mut Response) -> backchannel_schema::Result<()> {
    Ok(())
}
