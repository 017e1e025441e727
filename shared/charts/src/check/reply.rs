//! Finding checklists among prose and code.
//!
//! A finding here stops an agent's turn, so anything doubtful is passed over: a summary quoted without its items, a
//! list with no markers, and the other profiles, whose buckets a writer may set freely.

use super::{FENCE, Item, Report};
use crate::limits::LONGEST_BLOCK;
use crate::profile::Profile;
use crate::summary::{self, Summary};

/// A report on each checklist whose summary is wrong, in the last of a turn's `replies` that has any checklist. Earlier
/// showings have been replaced by that one.
pub fn wrong_checklists(replies: &[impl AsRef<str>]) -> Vec<Report> {
    let last = replies.iter().rev().map(|reply| checklists(reply.as_ref())).find(|reports| !reports.is_empty());
    last.into_iter().flatten().filter(Report::summary_is_wrong).collect()
}

/// A reply past [`LONGEST_BLOCK`] is not searched.
fn checklists(reply: &str) -> Vec<Report> {
    if reply.len() > LONGEST_BLOCK || !reply.contains(" items") {
        return Vec::new();
    }
    let lines: Vec<&str> = summary::lines(reply).collect();
    let mut reports = Vec::new();
    let mut first_line = 1;
    for (index, part) in lines.split(|line| line.trim_start().starts_with(FENCE)).enumerate() {
        let fenced = index % 2 == 1;
        let mut unclaimed = 0;
        for (at, line) in part.iter().enumerate() {
            let Some(summary) = Summary::parse(line.trim_start()) else { continue };
            let start = unclaimed + if fenced { 0 } else { start_of_last_list(&part[unclaimed..at]) };
            unclaimed = at + 1;
            let is_marked = |line: &&str| Item::parse(line).is_some_and(|item| item.marker.is_known());
            if summary.profile != Profile::Checklist || !part[start..at].iter().any(is_marked) {
                continue;
            }
            let opens_next = |line: &&&str| Item::parse(line).is_some() || Summary::parse(line.trim_start()).is_some();
            let end = unclaimed + part[unclaimed..].iter().take_while(|line| !opens_next(line)).count();
            // A checklist inside a list item is indented as a whole.
            let margin = &line[..line.len() - line.trim_start().len()];
            let own: Vec<&str> =
                part[start..end].iter().map(|line| line.strip_prefix(margin).unwrap_or(line)).collect();
            reports.push(Report::on(&own, first_line + start));
        }
        first_line += part.len() + 1;
    }
    reports
}

/// Where the list starts that ends `lines`, with at most a headline after it. `lines.len()` if there is none, or if a
/// heading divides it from other marked items, which the summary may count too.
fn start_of_last_list(lines: &[&str]) -> usize {
    let is_prose = |line: &str| !line.is_empty() && !line.starts_with(' ') && Item::parse(line).is_none();
    let Some(last) = lines.iter().rposition(|line| Item::parse(line).is_some()) else { return lines.len() };
    let start = lines[..last].iter().rposition(|line| is_prose(line)).map_or(0, |prose| prose + 1);
    let detached = lines[last..].iter().filter(|line| is_prose(line)).count() > 1;
    let divided = lines[..start].iter().filter_map(|line| Item::parse(line)).any(|item| item.marker.is_known());
    if detached || divided { lines.len() } else { start }
}
