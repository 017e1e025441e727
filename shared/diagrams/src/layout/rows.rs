//! Which members share a row, and how far each row's labels wrap.

use super::plan::{LOWER, Level, Link, UPPER, Wire};
use super::{Axis, Layout, Style};

/// Columns between boxes side by side.
pub const GAP: i32 = 2;
/// Columns that a passing line takes.
pub const LANE: i32 = 2;

pub struct Row {
    pub members: Vec<usize>,
    pub squeeze: usize,
    /// Columns left for the boxes and the gap after each, once the passing lines have theirs.
    pub room: i32,
}

pub struct Rows {
    pub rows: Vec<Row>,
    /// Each member's row, counting from 1: the borders are stations 0 and `rows.len() + 1`.
    stations: Vec<usize>,
    /// Some rank had to be spread over several rows.
    pub split: bool,
}

impl Rows {
    /// The stations of a link's two ends.
    pub fn span(&self, link: &Link) -> [usize; 2] {
        let station = |end: usize, border: usize| link.ends[end].member.map_or(border, |member| self.stations[member]);
        [station(UPPER, 0), station(LOWER, self.rows.len() + 1)]
    }
}

pub fn distinct(wires: impl Iterator<Item = Wire>) -> i32 {
    let mut wires: Vec<_> = wires.collect();
    wires.sort_unstable();
    wires.dedup();
    wires.len() as i32
}

/// The lines that pass a row, given each member's row; `usize::MAX` is a row still to come.
fn passing(level: &Level, row_of: impl Fn(usize) -> usize, row: usize) -> i32 {
    let passes = |link: &&Link| {
        link.ends[UPPER].member.is_none_or(|member| row_of(member) < row)
            && link.ends[LOWER].member.is_none_or(|member| row_of(member) > row)
    };
    distinct(level.links.iter().filter(passes).map(Link::trunk))
}

fn by_rank(level: &Level) -> Vec<Vec<usize>> {
    let mut ranks = vec![Vec::new(); level.members.iter().map(|member| member.rank + 1).max().unwrap_or(0)];
    level.members.iter().enumerate().for_each(|(index, member)| ranks[member.rank].push(index));
    ranks.retain(|rank| !rank.is_empty());
    ranks
}

impl Layout<'_> {
    /// About how many columns a level takes with no rank split. Going across, it is never more than the truth.
    pub(super) fn estimate(&self, index: usize, axis: Axis, squeeze: usize) -> i32 {
        if let Some(&known) = self.estimates.borrow().get(&(index, axis, squeeze)) {
            return known;
        }
        let level = &self.levels[index];
        let ranks = by_rank(level);
        let columns = if axis == Axis::Down {
            let breadth = |rank: &Vec<usize>| {
                let lanes = passing(level, |member| level.members[member].rank, level.members[rank[0]].rank);
                rank.iter().map(|&member| self.footprint(level, member, squeeze) + GAP).sum::<i32>() - GAP
                    + lanes * LANE
            };
            ranks.iter().map(breadth).max().unwrap_or(0)
        } else {
            let depth = |rank: &Vec<usize>| {
                let boxes = rank.iter().map(|&member| self.body_width(&level.members[member], axis, squeeze));
                let labels = rank.iter().flat_map(|&member| self.labels_at(level, member, LOWER, squeeze));
                boxes.max().unwrap_or(0) + labels.max().map_or(0, |widest| widest + 2) + 3
            };
            ranks.iter().map(depth).sum::<i32>() - 3
        };
        self.estimates.borrow_mut().insert((index, axis, squeeze), columns.max(0));
        columns.max(0)
    }

    /// The widths of the labels that will sit next to a member, on the links of which it is the given end.
    fn labels_at(&self, level: &Level, member: usize, end: usize, squeeze: usize) -> impl Iterator<Item = i32> {
        let rank = |link: &Link, end: usize| link.ends[end].member.map(|member| level.members[member].rank);
        let beside = move |link: &&Link| {
            link.labelled
                && link.hub != end
                && link.ends[end].member == Some(member)
                && rank(link, UPPER).map(|rank| rank + 1) == rank(link, LOWER)
        };
        level.links.iter().filter(beside).map(move |link| self.job.edge_texts[link.edge].sizes[squeeze.max(1)].width)
    }

    /// The columns that a member needs in a row, for its box and for the labels above and below it.
    pub(super) fn footprint(&self, level: &Level, member: usize, squeeze: usize) -> i32 {
        let labels = |end| self.labels_at(level, member, end, squeeze).map(|width| width + GAP).sum::<i32>() - GAP;
        self.body_width(&level.members[member], Axis::Down, squeeze).max(labels(UPPER)).max(labels(LOWER))
    }

    /// `None` if the passing lines alone would fill a row.
    pub(super) fn rows(&self, level: &Level, style: Style, width: i32) -> Option<Rows> {
        let mut rows = Rows { rows: Vec::new(), stations: vec![usize::MAX; level.members.len()], split: false };
        if style.axis == Axis::Across {
            for members in by_rank(level) {
                members.iter().for_each(|&member| rows.stations[member] = rows.rows.len() + 1);
                rows.rows.push(Row { members, squeeze: style.squeeze, room: width });
            }
            return Some(rows);
        }
        let narrowest = self.narrowest(level, style, width);
        for mut waiting in shelves(level, &narrowest, width) {
            if !style.lanes {
                waiting.sort_by_key(|&member| level.members[member].rank);
            }
            let mut rank = waiting.iter().map(|&member| level.members[member].rank).min().unwrap_or(0);
            while !waiting.is_empty() {
                let station = rows.rows.len() + 1;
                let mut row = Row { members: Vec::new(), squeeze: style.squeeze, room: 0 };
                let mut used = 0;
                waiting.retain(|&index| {
                    let member = &level.members[index];
                    let due = if style.lanes { row.members.is_empty() } else { member.rank <= rank };
                    if !due || member.after.iter().any(|&earlier| rows.stations[earlier] >= station) {
                        return true;
                    }
                    rows.stations[index] = station;
                    let room = width + GAP - LANE * passing(level, |member| rows.stations[member], station);
                    if !row.members.is_empty() && used + narrowest[index] + GAP > room {
                        rows.stations[index] = usize::MAX;
                        rows.split |= !member.after.is_empty() || member.pins != [0, 0];
                        return true;
                    }
                    (used, row.room) = (used + narrowest[index] + GAP, room);
                    row.members.push(index);
                    false
                });
                if row.room < 0 {
                    return None;
                }
                rank += 1;
                let needs = |squeeze| {
                    row.members.iter().map(|&member| self.footprint(level, member, squeeze) + GAP).sum::<i32>()
                };
                let fits = (style.squeeze..style.tightest()).find(|&squeeze| needs(squeeze) <= row.room);
                row.squeeze = fits.unwrap_or(style.tightest());
                rows.rows.extend((!row.members.is_empty()).then_some(row));
            }
        }
        Some(rows)
    }

    /// The least width at which each member will share a row. A group is not squeezed as hard as a lone box, since
    /// every row inside it would pay.
    fn narrowest(&self, level: &Level, style: Style, width: i32) -> Vec<i32> {
        let narrowest = |(index, member): (usize, &super::plan::Member)| {
            let squeeze = style.tightest() - usize::from(self.graph.nodes[member.node].is_group());
            self.footprint(level, index, squeeze).min(width)
        };
        level.members.iter().enumerate().map(narrowest).collect()
    }
}

/// Unconnected parts go side by side while they fit, and then below, so that their rows do not interleave.
fn shelves(level: &Level, narrowest: &[i32], width: i32) -> Vec<Vec<usize>> {
    let mut at_border = vec![false; level.members.len()];
    for link in level.links.iter().filter(|link| link.ends.iter().any(|end| end.member.is_none())) {
        link.ends
            .iter()
            .filter_map(|end| end.member)
            .for_each(|member| at_border[level.members[member].component] = true);
    }
    let part = |&member: &usize| Some(level.members[member].component).filter(|&component| !at_border[component]);
    let mut members: Vec<usize> = (0..level.members.len()).collect();
    members.sort_by_key(part);
    let mut shelves: Vec<Vec<usize>> = Vec::new();
    let mut used = 0;
    for part in members.chunk_by(|a, b| part(a) == part(b)) {
        let mut ranks = vec![0; part.iter().map(|&member| level.members[member].rank + 1).max().unwrap_or(0)];
        part.iter().for_each(|&member| ranks[level.members[member].rank] += narrowest[member] + GAP);
        let breadth = ranks.into_iter().max().unwrap_or(0);
        match shelves.last_mut() {
            Some(shelf) if used + breadth <= width + GAP => shelf.extend(part),
            _ => {
                shelves.push(part.to_vec());
                used = 0;
            }
        }
        used += breadth;
    }
    shelves
}
