use backchannel_charts::check::{Report, wrong_checklists};
use backchannel_hosts::event::Kind;
use backchannel_schema::{Result, keys};
use backchannel_text::clip;

use crate::{Moment, Response};

/// The objection names this many checklists, and this many failures of each. The corrected line covers the rest.
const MOST_NAMED: usize = 3;
/// Room for a summary that has every marker.
const LONGEST_CORRECTION: usize = 1500;

pub fn run(moment: &Moment, response: &mut Response) -> Result<()> {
    if moment.event.kind == (Kind::Stop { retry: false }) && moment.config.flag(&keys::GATE_CHECKLIST) {
        wrong_checklists(&moment.replies).iter().take(MOST_NAMED).for_each(|report| response.object(objection(report)));
    }
    Ok(())
}

fn objection(report: &Report) -> String {
    let failures = report.failures[..report.failures.len().min(MOST_NAMED)].join("; ");
    let corrected = report.corrected.as_ref().map(ToString::to_string).unwrap_or_default();
    format!(
        "a checklist's summary does not match its items ({failures}). Tell the reader that it should be:\n{}",
        clip(&corrected, LONGEST_CORRECTION)
    )
}
