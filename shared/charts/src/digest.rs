//! A list of units, summed up in one line.
//!
//! ```text
//! 1/2/1 items (25%) ██▓░░░░░░░  ⏳ 2  ✅ 1  🚫 1
//! ```

use std::cmp::Reverse;
use std::collections::HashMap;
use std::fmt;

use crate::limits::{self, MOST_POINTS};
use crate::markers::Marker;
use crate::profile::{Bucket, Profile};
use crate::series::{self, FEWEST_POINTS, Scale};
use crate::{ChartError, Result, scale};

/// More entries than this move from the head's line to a block below it.
pub(crate) const MOST_INLINE: usize = 8;
pub(crate) const MOST_PER_LINE: usize = 12;

/// One of the things that a digest counts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unit {
    pub marker: Marker,
    pub bucket: Bucket,
    /// Lines added and removed. Only a diff shows them.
    pub lines: [u64; 2],
}

impl Unit {
    /// A unit in the bucket that it names, if the profile has that, or else in its marker's.
    pub fn new(profile: Profile, marker: &str, bucket: Option<&str>) -> Result<Self> {
        let marker = Marker::new(&limits::name("marker", marker)?);
        let bucket = bucket.and_then(|id| profile.bucket_named(id)).unwrap_or_else(|| profile.bucket_of(&marker));
        Ok(Self { marker, bucket, lines: [0, 0] })
    }
}

/// A summary, ready to print.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Digest {
    profile: Profile,
    pub(crate) counts: [usize; 3],
    pub(crate) lines: [u64; 2],
    pub(crate) trend: Option<String>,
    icons: Vec<Icon>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
struct Icon {
    marker: Marker,
    bucket: Bucket,
    count: usize,
}

impl Digest {
    /// Sums up `units`. A `series` of percentages that is long enough to show a trend is drawn after the head.
    pub fn new(profile: Profile, units: &[Unit], series: &[f64]) -> Result<Self> {
        limits::entries("units", units.len(), 1..=MOST_POINTS)?;
        let trend = (series.len() >= FEWEST_POINTS).then(|| series::sparkline(series, Scale::Absolute));
        let trend = trend.transpose().map_err(|error| ChartError { argument: "series", ..error })?;
        Ok(Self { trend, ..Self::tally(profile, units) })
    }

    pub(crate) fn tally(profile: Profile, units: &[Unit]) -> Self {
        let (mut counts, mut lines, mut icons) = ([0; 3], [0_u64; 2], Vec::new());
        let mut places = HashMap::new();
        for unit in units {
            counts[unit.bucket] += 1;
            lines = [0, 1].map(|side| lines[side].saturating_add(unit.lines[side]));
            let place = *places.entry((&unit.marker, unit.bucket)).or_insert_with(|| {
                icons.push(Icon { marker: unit.marker.clone(), bucket: unit.bucket, count: 0 });
                icons.len() - 1
            });
            icons[place].count += 1;
        }
        icons.sort_by_key(|icon| (icon_order(&icon.marker, icon.count), icon.bucket));
        Self { profile, counts, lines, trend: None, icons }
    }

    /// The bucket that speaks for the whole: for a checklist, failure if anything failed, else active if anything is.
    pub fn overall_bucket(&self) -> Bucket {
        let rules = self.profile.rules();
        rules.precedence.into_iter().find(|&bucket| self.counts[bucket] > 0).unwrap_or(rules.fallback)
    }

    /// The whole list as one unit of a larger list of the same profile. It falls in the overall bucket, under that
    /// bucket's commonest marker, and carries all the line counts.
    pub fn nest(&self) -> Unit {
        let bucket = self.overall_bucket();
        let commonest = self.icons.iter().find(|icon| icon.bucket == bucket).expect("a digest has at least one unit");
        Unit { marker: commonest.marker.clone(), bucket, lines: self.lines }
    }

    fn write_icon_block(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sections: Vec<Vec<&Icon>> = (0..3)
            .map(|bucket| self.icons.iter().filter(|icon| icon.bucket == bucket).collect::<Vec<_>>())
            .filter(|section| !section.is_empty())
            .collect();
        let wraps = sections.iter().any(|section| section.len() > MOST_PER_LINE);
        for (index, section) in sections.iter().enumerate() {
            if index == 0 || wraps {
                f.write_str("\n")?;
            }
            for line in section.chunks(MOST_PER_LINE) {
                write!(f, "\n{}", line.iter().map(ToString::to_string).collect::<Vec<_>>().join("  "))?;
            }
        }
        Ok(())
    }
}

/// The index of the unit that a headline should be about: the first with the profile's most pressing marker, or in a
/// diff the one with most lines changed. `None` when nothing stands out.
pub fn lead_unit(profile: Profile, units: &[Unit]) -> Option<usize> {
    if profile == Profile::Diff {
        let changed = |index: &usize| units[*index].lines[0].saturating_add(units[*index].lines[1]);
        return (0..units.len()).filter(|index| changed(index) > 0).min_by_key(|index| Reverse(changed(index)));
    }
    profile.rules().attention.iter().find_map(|glyph| units.iter().position(|unit| unit.marker.as_str() == *glyph))
}

/// Icons are listed by this key.
pub(crate) fn icon_order(marker: &Marker, count: usize) -> (Reverse<usize>, usize) {
    (Reverse(count), marker.rank())
}

pub(crate) fn percent(success: usize, total: usize) -> usize {
    scale::round(100.0 * success as f64 / total.max(1) as f64)
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second, third] = self.counts;
        write!(f, "{first}/{second}/{third} {}", self.profile.rules().noun)?;
        if self.profile == Profile::Checklist {
            let percent = percent(first, first + second + third);
            write!(f, " ({percent}%) {}", scale::percent_bar(percent as f64))?;
        } else if self.profile == Profile::Diff {
            write!(f, " +{} −{}", self.lines[0], self.lines[1])?;
        }
        if let Some(trend) = &self.trend {
            write!(f, "  trend {trend}")?;
        }
        if self.icons.len() > MOST_INLINE {
            return self.write_icon_block(f);
        }
        self.icons.iter().try_for_each(|icon| write!(f, "  {icon}"))
    }
}

impl fmt::Display for Icon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.marker, self.count)
    }
}
