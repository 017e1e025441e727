//! Which layer each edge label goes in.
//!
//! A label interrupts its own line, at a point where that line has left its bundle. Labels get thin layers of their
//! own between the rows, several if they do not fit side by side, and a long edge may carry its label beside a row.

use super::plan::{LOWER, Level, Link, UPPER, Wire};
use super::rows::{GAP, LANE, Rows, distinct};
use super::{Axis, Layout, Style};

/// Tier 0 is the station's own row; the higher tiers are the label layers that follow it.
#[derive(Clone, Copy)]
pub struct Spot {
    pub station: usize,
    pub tier: usize,
    pub squeeze: usize,
}

pub struct Spots {
    /// By link.
    pub spots: Vec<Option<Spot>>,
    /// By station and tier, the columns still free.
    pub room: Vec<Vec<i32>>,
}

impl Layout<'_> {
    /// `row_room` has the free columns of each station.
    pub(super) fn spots(
        &self,
        level: &Level,
        rows: &Rows,
        row_room: &[i32],
        style: Style,
        width: i32,
    ) -> Option<Spots> {
        let mut placed =
            Spots { spots: vec![None; level.links.len()], room: row_room.iter().map(|&room| vec![room]).collect() };
        let mut labelled: Vec<_> = level
            .links
            .iter()
            .enumerate()
            .filter(|(_, link)| link.labelled)
            .map(|(index, link)| (index, gaps(level, rows, link)))
            .collect();
        labelled.sort_by_key(|(_, gaps)| gaps.len());
        // A labelled link counts as a line of its own wherever its label may go.
        let empty_tier = |gap: usize| {
            let crossing = level.links.iter().enumerate().filter(|(_, link)| {
                let [upper, lower] = rows.span(link);
                (upper..lower).contains(&gap)
            });
            let own = |index: usize| labelled.iter().any(|(link, gaps)| *link == index && gaps.contains(&gap));
            let wires = crossing.map(|(index, link)| if own(index) { Wire::Own(link.edge) } else { link.trunk() });
            style.axis.pick(width + GAP - LANE * distinct(wires), i32::MAX)
        };
        let mut complete = true;
        for (index, gaps) in &labelled {
            let link = &level.links[*index];
            let sizes = &self.job.edge_texts[link.edge].sizes;
            let far_row = rows.span(link)[1 - link.hub].checked_sub(1).and_then(|row| rows.rows.get(row));
            let least = match far_row {
                Some(row) if gaps.len() == 1 => row.squeeze.max(1),
                _ => style.squeeze.max(2),
            };
            let needs = |squeeze: usize| style.axis.pick(sizes[squeeze].width + 1, 0);
            let fit = |room: i32, most: usize| (least..=most.max(least)).find(|&squeeze| needs(squeeze) <= room);
            let existing = gaps.iter().enumerate().find_map(|(step, &gap)| {
                // Between this gap and the one before lies a row that the link passes.
                let row = (step > 0).then(|| (gap + usize::from(link.hub == LOWER), 0));
                let tiers = (1..placed.room[gap].len()).map(|tier| (gap, tier));
                row.into_iter().chain(tiers).find_map(|(station, tier)| {
                    Some(Spot { station, tier, squeeze: fit(placed.room[station][tier], 4)? })
                })
            });
            let spot = existing.or_else(|| {
                gaps.iter().find_map(|&station| {
                    let room = empty_tier(station);
                    let squeeze = fit(room, style.tightest())?;
                    placed.room[station].push(room);
                    Some(Spot { station, tier: placed.room[station].len() - 1, squeeze })
                })
            });
            match spot {
                Some(spot) => placed.room[spot.station][spot.tier] -= needs(spot.squeeze),
                None if style.lanes && style.axis == Axis::Down => _ = self.crowded.borrow_mut().insert(link.edge),
                None => {}
            }
            complete &= spot.is_some();
            placed.spots[*index] = spot;
        }
        complete.then_some(placed)
    }
}

/// The gaps in which a link's label may go, nearest its hub first. Gap `n` follows station `n`.
///
/// A link stays on its trunk for as long as another does, so only the longest of a bundle has a choice.
fn gaps(level: &Level, rows: &Rows, link: &Link) -> Vec<usize> {
    let [upper, lower] = rows.span(link);
    let others = level.links.iter().filter(|other| other.trunk() == link.trunk() && other.edge != link.edge);
    let shared = others.map(|other| rows.span(other)).map(|span| span[LOWER] - span[UPPER]).max().unwrap_or(1);
    let skipped = shared.min(lower - upper) - 1;
    if link.hub == UPPER { (upper + skipped..lower).collect() } else { (upper..lower - skipped).rev().collect() }
}
