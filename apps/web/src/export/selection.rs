//! Which events an excerpt holds.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use backchannel_text::{clip, one_line};

type List = Vec<RangeInclusive<i64>>;

pub struct Selection {
    only: Option<List>,
    except: List,
}

impl Selection {
    pub fn parse(seqs: Option<&str>, except: Option<&str>) -> Result<Self> {
        Ok(Self {
            only: seqs.map(|text| list("--seqs", text)).transpose()?,
            except: except.map(|text| list("--except", text)).transpose()?.unwrap_or_default(),
        })
    }

    pub fn holds(&self, seq: i64) -> bool {
        let is_in = |list: &List| list.iter().any(|range| range.contains(&seq));
        self.only.as_ref().is_none_or(is_in) && !is_in(&self.except)
    }
}

/// A list that cannot be read is refused, since guessing could publish what was to be left out.
fn list(flag: &str, text: &str) -> Result<List> {
    let range = |item: &str| {
        let (first, last) = item.split_once('-').unwrap_or((item, item));
        let first = first.trim().parse().ok()?;
        let last = if last.trim().is_empty() { i64::MAX } else { last.trim().parse().ok()? };
        (first <= last).then_some(first..=last)
    };
    let complaint =
        |item| format!("{flag}: cannot read \"{}\"; write a list such as 3,5,10-20,40-", one_line(&clip(item, 40)));
    text.split(',').map(|item| range(item).with_context(|| complaint(item))).collect()
}
