//! The chart and digest tools.

mod digests;
mod forms;

use backchannel_charts::ChartError;
use backchannel_schema::{Error, Result, refuse, series};
use backchannel_serve::{Call, REPLY_LIMIT, Tool};

pub fn tools() -> Vec<Tool> {
    [forms::tools(), digests::tools()].into_iter().flatten().collect()
}

/// A drawing as a tool's reply. Half a chart would mislead, so one that a host would cut is refused.
fn reply(draw: impl FnOnce() -> Result<String, ChartError>) -> Result<String> {
    let drawing = draw().map_err(|error| Error::Refused(error.to_string()))?;
    let length = drawing.chars().count();
    if length > REPLY_LIMIT {
        refuse!("the result has {length} characters, and the most is {REPLY_LIMIT}; give less data or a smaller width");
    }
    Ok(drawing)
}

/// The percents logged under `key`. With no ledger, nothing has been logged.
fn logged(call: &Call, key: &str) -> Result<Vec<f64>> {
    let percents = call.ledger.peek(|ledger| series::percents(ledger, key))?;
    Ok(percents.into_iter().flatten().map(f64::from).collect())
}
