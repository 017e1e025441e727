//! Second thoughts. No one rule for ranks, trunks or order suits every graph, so a drawing that has jogs or crossings
//! is laid out again with one choice changed at a time, and each change that lowers its [`Block::cost`] is kept.

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::rc::Rc;

use super::block::Block;
use super::guides::Guides;
use super::place::Manner;
use super::plan::{Choices, Fans, LOWER, Sink, UPPER};
use super::{Axis, Job, Layout};

/// The effort that each point of a drawing's flaws is worth, and the most for any drawing. A graph that takes half of
/// that to lay out once keeps its first layout.
const EFFORT_PER_FLAW: usize = 35;
const MOST_EFFORT: usize = 4000;

/// All the choices that make one layout differ from another.
#[derive(Clone, Default)]
pub struct Variant {
    pub plan: Choices,
    /// The least squeeze. Narrower boxes leave more room for straight lines.
    pub squeeze: usize,
    /// Seeds the order that crossing reduction starts from; 0 is the order as written.
    pub shuffle: u32,
    /// A group that must grow to hold its title grows on the right, which leaves its lines where they are.
    pub titles_right: bool,
    pub manner: Manner,
    pub guides: Guides,
}

const CHANGES: [fn(&mut Variant); 16] = [
    |variant| variant.plan.fewest_reversed = true,
    |variant| variant.plan.fans = Fans::Arriving,
    |variant| variant.manner.loose_ends = true,
    |variant| variant.manner.broad_hubs = true,
    |variant| variant.shuffle = 1,
    |variant| variant.squeeze = 3,
    |variant| variant.titles_right = true,
    |variant| variant.plan.fans = Fans::Leaving,
    |variant| variant.plan.sink = Sink::Eagerly,
    |variant| variant.plan.fans = Fans::Unlabelled,
    |variant| variant.shuffle = 2,
    |variant| variant.plan.sink = Sink::Never,
    |variant| variant.squeeze = 2,
    |variant| variant.shuffle = 3,
    |variant| variant.shuffle = 4,
    |variant| variant.shuffle = 5,
];

struct Search<'a> {
    job: &'a Job<'a>,
    width: i32,
    variant: Variant,
    best: Rc<Block>,
}

/// `first` is the layout of the default variant, and took `spent` effort.
pub fn improve(job: &Job, width: i32, first: Rc<Block>, spent: usize) -> Rc<Block> {
    let allowance = (first.flaws * EFFORT_PER_FLAW).max(6 * spent).min(MOST_EFFORT);
    if first.flaws == 0 || allowance < 2 * spent {
        return first;
    }
    let floor = job.effort.get().saturating_sub(allowance - spent);
    let mut search = Search { job, width, variant: Variant::default(), best: first };
    let mut tried = HashSet::new();
    let mut is_new = |layout: &Layout| {
        let Variant { squeeze, shuffle, titles_right, manner, .. } = layout.variant;
        let titles_right = *titles_right && layout.levels.iter().any(|level| level.open);
        let levels: Vec<_> = layout.levels.iter().filter(|level| !level.members.is_empty()).collect();
        tried.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one((
            levels,
            squeeze,
            shuffle,
            titles_right,
            manner,
        )))
    };
    is_new(&Layout::new(job, &search.variant));
    // Guides name wires, which other changes rename, so they come last.
    let guided = search.best.insides().any(|inside| inside.ports.iter().any(|ports| ports.len() > 1));
    let reserved = if guided { (allowance / 2).min(5 * spent) } else { 0 };
    for change in CHANGES {
        if search.best.flaws == 0 || job.effort.get() <= floor + reserved {
            break;
        }
        let mut variant = search.variant.clone();
        change(&mut variant);
        search.consider(variant, &mut is_new);
    }
    for sides in [&[UPPER, LOWER][..], &[UPPER], &[LOWER], &[UPPER]] {
        if !guided || search.best.flaws == 0 || job.effort.get() <= floor {
            break;
        }
        let mut variant = search.variant.clone();
        variant.guides.survey(job, &search.best, sides, &search.variant, width);
        if variant.guides != search.variant.guides {
            search.consider(variant, |_| true);
        }
    }
    search.best
}

impl Search<'_> {
    fn consider(&mut self, variant: Variant, worth_trying: impl FnOnce(&Layout) -> bool) {
        let mut layout = Layout::new(self.job, &variant);
        if worth_trying(&layout)
            && let Some(block) = layout.whole(self.width)
            && self.cost(&block, &variant) < self.cost(&self.best, &self.variant)
        {
            (self.best, self.variant) = (block, variant);
        }
    }

    /// The author's direction and line breaks are given up only for a clear gain.
    fn cost(&self, block: &Block, variant: &Variant) -> usize {
        let turned = block.axis != Axis::of(self.job.graph.direction);
        (block.cost() + 2 * variant.squeeze) * if turned { 2 } else { 1 }
    }
}
