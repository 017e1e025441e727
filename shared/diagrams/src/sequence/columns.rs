//! Where the lifelines stand.
//!
//! Headers come first: in one row if they fit, else staggered over two, else in tight boxes, else with keys for the longest names. The
//! columns left over go to the messages, evenly. A label that still does not fit between its lifelines spans others.

use super::{Placement, Sequence, Step};
use crate::label::{Label, Size, Wrap};

pub struct Header {
    pub label: Label,
    pub wrap: Wrap,
    /// Of the box.
    pub size: Size,
    /// It is in the second row of a staggered header.
    pub low: bool,
    /// What the box shows in place of the name.
    pub key: Option<String>,
}

pub struct Columns {
    pub headers: Vec<Header>,
    pub lifelines: Vec<i32>,
    pub width: i32,
    /// The columns from one block's frame to the next one inside it.
    pub inset: i32,
}

impl Columns {
    /// The columns kept clear at each edge inside so many blocks.
    pub fn margin(&self, depth: i32) -> i32 {
        margin(self.inset, depth)
    }
}

fn margin(inset: i32, depth: i32) -> i32 {
    if depth == 0 { 0 } else { (depth - 1) * inset + 2 }
}

/// Post `to` must be `distance` past post `from`, and would like `text` more. Post 0 is the first column, the lifelines
/// follow, and the last post is the last column.
#[derive(Clone, Copy)]
struct Demand {
    from: usize,
    to: usize,
    distance: i32,
    text: i32,
    /// The text is centred on a post, so half of it falls here.
    halved: bool,
}

fn fixed(from: usize, to: usize, distance: i32) -> Demand {
    Demand { from, to, distance, text: 0, halved: false }
}

/// The posts, if no text is given more than `most` columns. `demands` are sorted by `to`.
fn solve(demands: &[Demand], posts: usize, most: i32) -> Vec<i32> {
    let mut at = vec![0; posts];
    for demand in demands {
        let text = demand.text.min(most);
        at[demand.to] =
            at[demand.to].max(at[demand.from] + demand.distance + if demand.halved { text / 2 } else { text });
    }
    at
}

/// `labels` has one entry for each step.
pub fn columns(sequence: &Sequence, labels: &[Label], width: i32) -> Option<Columns> {
    let count = sequence.actors.len();
    let deepest = sequence.nested_steps().map(|(depth, _)| depth).max().unwrap_or(0);
    let inset = if deepest * 8 + count as i32 * 5 <= width { 2 } else { 1 };
    let steps = step_demands(sequence, labels, inset, margin(inset, deepest));
    let end = |demands: &[Demand], most: i32| solve(demands, count + 2, most)[count + 1];
    let (headers, demands) = header_choices(sequence, width).find_map(|headers| {
        let mut demands = [header_demands(&headers), steps.clone()].concat();
        demands.sort_by_key(|demand| demand.to);
        (end(&demands, 0) < width).then_some((headers, demands))
    })?;
    let allowances: Vec<i32> = (0..=width.min(64)).collect();
    let most = allowances[allowances.partition_point(|&most| end(&demands, most) < width) - 1];
    let posts = solve(&demands, count + 2, most);
    let cramped = demands.iter().any(|demand| demand.text > most);
    let width =
        if cramped { width.min(posts[count + 1] + 65 - most).max(posts[count + 1] + 1) } else { posts[count + 1] + 1 };
    Some(Columns { headers, lifelines: posts[1..=count].to_vec(), width, inset })
}

fn step_demands(sequence: &Sequence, labels: &[Label], inset: i32, widest_margin: i32) -> Vec<Demand> {
    let last = sequence.actors.len() + 1;
    let mut demands = vec![fixed(0, 1, widest_margin), fixed(last - 1, last, widest_margin)];
    demands.extend((2..last).map(|post| fixed(post - 1, post, 3)));
    for ((depth, step), label) in sequence.nested_steps().zip(labels) {
        let text = label.natural().width;
        // `padding` is only a wish, like the text: a note may cover a lifeline.
        let mut wish = |from: usize, to: usize, padding: i32, halved: bool| {
            let edges = i32::from(from == 0) + i32::from(to == last);
            let padding = if edges == 1 { padding - 2 } else { padding };
            let text = text + if halved { 2 * padding } else { padding };
            demands.push(Demand { from, to, distance: edges * margin(inset, depth), text, halved });
        };
        match *step {
            Step::Message(ref edge) if edge.from == edge.to => {
                wish(edge.from + 1, edge.from + 2, if text > 0 { 6 } else { 0 }, false);
                let room = if edge.from + 2 == last { 2 + margin(inset, depth) } else { 4 };
                demands.push(fixed(edge.from + 1, edge.from + 2, room));
            }
            Step::Message(ref edge) => wish(edge.from.min(edge.to) + 1, edge.from.max(edge.to) + 1, 3, false),
            Step::Note(Placement::LeftOf(actor), _) => wish(actor, actor + 1, 7, false),
            Step::Note(Placement::RightOf(actor), _) => wish(actor + 1, actor + 2, 7, false),
            Step::Note(Placement::Over(first, end), _) if first == end => {
                wish(first, first + 1, 4, true);
                wish(first + 1, first + 2, 4, true);
            }
            Step::Note(Placement::Over(first, end), _) => wish(first + 1, end + 1, -1, false),
            Step::Open(_) | Step::Divide(_) => wish(0, last, 2, false),
            _ => {}
        }
    }
    demands
}

fn header_demands(headers: &[Header]) -> Vec<Demand> {
    let left = |header: &Header| (header.size.width - 1) / 2;
    let right = |header: &Header| header.size.width / 2;
    let mut demands = Vec::new();
    for (index, header) in headers.iter().enumerate() {
        demands.extend([fixed(0, index + 1, left(header)), fixed(index + 1, headers.len() + 1, right(header))]);
        for (other, next) in headers.iter().enumerate().skip(index + 1).take(2) {
            let distance = match (header.low, next.low) {
                (true, false) => right(header) + 1,
                (false, true) => left(next) + 1,
                _ => right(header) + left(next) + 2,
            };
            // A box in the second row would like a column between it and the lifelines that pass it.
            let text = i32::from(header.low != next.low);
            demands.push(Demand { text, ..fixed(index + 1, other + 1, distance) });
        }
    }
    demands
}

/// Every way of heading the lifelines, the most readable first.
fn header_choices(sequence: &Sequence, width: i32) -> impl Iterator<Item = Vec<Header>> {
    const ONE_ROW: &[Option<usize>] = &[None];
    const STAGGERED: &[Option<usize>] = &[Some(1), Some(0)];
    let padded = [(ONE_ROW, [28, 18, 12, 8].map(Wrap::loose)), (STAGGERED, [20, 14, 10, 1].map(Wrap::loose))];
    let padded = padded.into_iter().chain([(STAGGERED, [18, 12, 8, 5].map(Wrap::strict))]);
    let padded = padded.flat_map(|(rows, wraps)| wraps.map(|wrap| (rows, Fit { wrap, padding: 1, most: i32::MAX })));
    let tight = [i32::MAX, 18, 14, 12, 10, 8, 6, 5, 3].into_iter().flat_map(|most| {
        [ONE_ROW, STAGGERED].map(|rows| (rows, Fit { wrap: Wrap::strict(most.min(8)), padding: 0, most }))
    });
    padded.chain(tight).flat_map(move |(rows, fit)| rows.iter().map(move |&low| headers(sequence, width, fit, low)))
}

#[derive(Clone, Copy)]
struct Fit {
    wrap: Wrap,
    /// Columns between a name and each side of its box.
    padding: i32,
    /// A name that is wider than this when wrapped gets a key.
    most: i32,
}

/// `low` is the parity of the actors in the second row.
fn headers(sequence: &Sequence, width: i32, Fit { wrap, padding, most }: Fit, low: Option<usize>) -> Vec<Header> {
    let mut headers: Vec<Header> = Vec::new();
    for (index, actor) in sequence.actors.iter().enumerate() {
        let mut label = Label::new(&actor.label, width);
        let key = (label.size(wrap).width > most).then(|| key(sequence, &headers, &actor.label, most));
        if let Some(key) = &key {
            label = Label::new(key, width);
        }
        let text = label.size(wrap);
        let size = Size { width: text.width.max(1) + 2 + 2 * padding, height: text.height.max(1) + 2 };
        headers.push(Header { label, wrap, size, low: low == Some(index % 2), key });
    }
    headers
}

/// The start of a name if that tells it from the others, else its initials, else a letter and a number.
fn key(sequence: &Sequence, earlier: &[Header], name: &str, most: i32) -> String {
    let names = || sequence.actors.iter().map(|actor| actor.label.as_str());
    let first_word = name.split_whitespace().next().unwrap_or("");
    let starts = (3..most as usize).rev().filter_map(|end| first_word.get(..end).filter(|start| start.is_ascii()));
    let start = starts.take(1).find(|start| names().filter(|name| name.starts_with(start)).count() == 1);
    let initials = initials(name);
    let letter = initials.chars().next().unwrap_or('#');
    let keys = start.map(|start| format!("{start}…")).into_iter().chain([initials]);
    let taken =
        |key: &String| earlier.iter().any(|header| header.key.as_ref() == Some(key)) || names().any(|name| name == key);
    let mut keys = keys.chain((1..).map(|number| format!("{letter}{number}")));
    keys.find(|key| !key.is_empty() && !taken(key)).unwrap_or_default()
}

/// `OS` for "order service" or "OrderService".
fn initials(name: &str) -> String {
    let before = std::iter::once(' ').chain(name.chars());
    let starts = before.zip(name.chars()).filter(|(before, c)| {
        c.is_ascii_alphanumeric() && (!before.is_alphanumeric() || (before.is_lowercase() && c.is_uppercase()))
    });
    starts.map(|(_, c)| c.to_ascii_uppercase()).take(3).collect()
}
