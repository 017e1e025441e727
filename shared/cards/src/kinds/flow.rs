use serde::Deserialize;

use super::evolution::apart;
use crate::axis::shorten;
use crate::data::{Label, List, Number, enrol, extent, require};
use crate::figures::{amount, figure};
use crate::plot::{HPos, Plot, ease, polar};
use crate::sheet::{LETTER, Tone, WIDTH};
use crate::{Drawn, Fault};

const MOST_NAMES: usize = 60;
const MOST_STAGES: usize = 6;

#[derive(Deserialize)]
pub struct Links {
    links: List<Link, 300>,
    #[serde(default)]
    unit: Label,
}

#[derive(Deserialize)]
struct Link {
    from: Label,
    to: Label,
    value: Option<Number>,
}

struct Network<'a> {
    names: Vec<&'a str>,
    edges: Vec<Edge>,
}

struct Edge {
    from: usize,
    to: usize,
    value: f64,
    told: String,
}

impl<'a> Network<'a> {
    fn of(data: &'a Links) -> Result<Self, Fault> {
        let (mut names, mut edges) = (Vec::new(), Vec::new());
        for (at, link) in data.links.iter().enumerate() {
            let value = link.value.map_or(1.0, |value| value.0);
            require!(value > 0.0, "`data.links[{at}].value`: give a number above 0");
            require!(link.from != link.to, "`data.links[{at}]` leads to its own start; give two names");
            let told = format!("{} → {}: {}", link.from, link.to, amount(value, &data.unit));
            edges.push(Edge { from: enrol(&mut names, &link.from), to: enrol(&mut names, &link.to), value, told });
        }
        require!(names.len() <= MOST_NAMES, "`data.links` has {} names; give at most {MOST_NAMES}", names.len());
        Ok(Self { names, edges })
    }

    /// The length of the longest path to each name.
    fn stages(&self) -> Result<Vec<usize>, Fault> {
        let mut stages = vec![0; self.names.len()];
        for edge in (0..MOST_STAGES).flat_map(|_| &self.edges) {
            stages[edge.to] = stages[edge.to].max(stages[edge.from] + 1);
        }
        let fits = stages.iter().all(|stage| *stage < MOST_STAGES);
        require!(fits, "`data.links` form a cycle, or more than {MOST_STAGES} stages; `arc` and `graph` can show that");
        Ok(stages)
    }

    /// The larger of what enters and what leaves.
    fn volume(&self, node: usize) -> f64 {
        let sum = |end: fn(&Edge) -> usize| {
            self.edges.iter().filter(|edge| end(edge) == node).map(|edge| edge.value).sum::<f64>()
        };
        sum(|edge| edge.from).max(sum(|edge| edge.to))
    }
}

pub fn flow(data: Links) -> Drawn {
    const BAR: f64 = 9.0;
    const GAP: f64 = 14.0;
    let network = Network::of(&data)?;
    let (stages, count) = (network.stages()?, network.names.len());
    let volumes: Vec<_> = (0..count).map(|node| network.volume(node)).collect();
    let last = stages.iter().copied().max().unwrap_or(1);
    let mut columns: Vec<Vec<_>> =
        (0..=last).map(|stage| (0..count).filter(|node| stages[*node] == stage).collect()).collect();
    let load = |column: &[usize]| column.iter().map(|node| volumes[*node]).sum::<f64>();
    let scale = 190.0 / extent(columns.iter().map(|column| load(column))).1;
    let depth = |column: &[usize]| load(column) * scale + GAP * column.len() as f64;
    let height = extent(columns.iter().map(|column| depth(column))).1;
    let pitch = (WIDTH - BAR) / last as f64;
    let (left, mut tops) = (|node: usize| stages[node] as f64 * pitch, vec![0.0; count]);
    for column in &mut columns {
        // Next to where it is fed from, so that few ribbons cross.
        let source = |node: usize| {
            let feeds = network.edges.iter().filter(|edge| edge.to == node);
            feeds.map(|edge| tops[edge.from] * edge.value / volumes[node]).sum::<f64>()
        };
        column.sort_by(|one, other| source(*one).total_cmp(&source(*other)));
        let mut y = (height - depth(column) + GAP) / 2.0;
        for node in column {
            tops[*node] = y;
            y += volumes[*node] * scale + GAP;
        }
    }

    let (plot, mut leaving, mut arriving) = (Plot::free(height), tops.clone(), tops.clone());
    let mut edges: Vec<_> = network.edges.iter().collect();
    edges.sort_by(|one, other| (tops[one.from] + tops[one.to]).total_cmp(&(tops[other.from] + tops[other.to])));
    for Edge { from, to, value, told } in edges {
        let thickness = value * scale;
        let side = |down: f64| {
            Vec::from_iter(ease((left(*from) + BAR, leaving[*from] + down), (left(*to), arriving[*to] + down), 24))
        };
        plot.tip(told.clone()).band(&side(0.0), &side(thickness.max(0.6)), Tone::series(*from), 0.3);
        leaving[*from] += thickness;
        arriving[*to] += thickness;
    }
    for (stage, column) in columns.iter().enumerate() {
        for (index, y) in apart(column.iter().map(|node| tops[*node] + volumes[*node] * scale / 2.0), height - 6.0) {
            let node = column[index];
            let (x, name, volume) = (left(node), network.names[node], volumes[node]);
            plot.tip(format!("{name}: {}", amount(volume, &data.unit)));
            plot.block([(x, tops[node]), (x + BAR, tops[node] + volume * scale)], Tone::series(node), 1.0);
            // The last two columns share the space between them.
            let room = ((pitch - BAR) / LETTER) as usize / if stage + 1 >= last { 2 } else { 1 };
            let text = Some(format!("{name} {}", figure(volume))).filter(|text| backchannel_text::width(text) <= room);
            let (offset, side) = if stage == last { (-4.0, HPos::Right) } else { (BAR + 4.0, HPos::Left) };
            plot.words(&text.unwrap_or_else(|| shorten(name, room)), (x, y), (offset, 0.0), side, Tone::INK);
        }
    }
    Ok(plot.finish())
}

pub fn arc(data: Links) -> Drawn {
    const SPINE: f64 = 160.0;
    let network = Network::of(&data)?;
    let pitch = (220.0 / network.names.len() as f64).clamp(18.0, 44.0);
    let (plot, level) = (Plot::free(pitch * network.names.len() as f64), |node: usize| (node as f64 + 0.5) * pitch);
    let heaviest = extent(network.edges.iter().map(|edge| edge.value)).1;
    let longest = extent(network.edges.iter().map(|edge| (level(edge.from) - level(edge.to)).abs() / 2.0)).1;
    let stretch = ((WIDTH - SPINE - 10.0) / longest).min(1.6);
    for Edge { from, to, value, told } in &network.edges {
        let (middle, radius) = ((level(*from) + level(*to)) / 2.0, (level(*from) - level(*to)).abs() / 2.0);
        let half = (0..=40).map(|step| polar((0.0, middle), radius, f64::from(step) / 80.0));
        plot.tip(told.clone()).line(
            half.map(|(x, y)| (SPINE + x * stretch, y)),
            Tone::series(*from),
            1.0 + 5.0 * value / heaviest,
            0.55,
        );
    }
    for (node, name) in network.names.iter().enumerate() {
        plot.tip((*name).into()).dot((SPINE, level(node)), 5.5, Tone::series(node), 1.0);
        plot.words(&shorten(name, 22), (SPINE, level(node)), (-12.0, 0.0), HPos::Right, Tone::INK);
    }
    Ok(plot.finish())
}
