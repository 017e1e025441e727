use maud::html;
use serde::Deserialize;

use crate::Drawn;
use crate::axis::{Axis, shorten, widened};
use crate::data::{Grid, Label, List, extent, require};
use crate::figures::amount;
use crate::parts::{legend, shade};
use crate::plot::{HPos, Plot, Point, ease};
use crate::sheet::Tone;

/// Past this many labels, a line has no dots.
const MOST_DOTTED: usize = 40;

pub fn line(data: Grid) -> Drawn {
    let (rows, names) = (data.sparse()?, data.names());
    let y = Axis::around(rows.iter().flatten().flatten().copied()).titled(&data.unit);
    let plot = Plot::new(Axis::across(&data.labels, 0.0), y);
    for (series, values) in rows.iter().enumerate() {
        let points: Vec<_> = values.iter().enumerate().map(|(at, value)| Some((at as f64, (*value)?))).collect();
        for run in points.split(Option::is_none).filter(|run| !run.is_empty()) {
            plot.tip(names[series].into()).line(run.iter().flatten().copied(), Tone::series(series), 2.0, 1.0);
            for (x, y) in run.iter().flatten().filter(|_| values.len() <= MOST_DOTTED || run.len() == 1) {
                plot.tip(format!("{} {}: {}", names[series], data.labels[*x as usize], amount(*y, &data.unit)));
                plot.dot((*x, *y), 2.8, Tone::series(series), 1.0);
            }
        }
    }
    Ok(html! { (plot.finish()) (legend(names)) })
}

pub fn stackedarea(data: Grid) -> Drawn {
    layers(&data, false)
}

pub fn streamgraph(data: Grid) -> Drawn {
    layers(&data, true)
}

fn layers(data: &Grid, centred: bool) -> Drawn {
    let (rows, names) = (data.amounts()?, data.names());
    require!(data.labels.len() > 1, "`data.labels`: give at least 2");
    let totals: Vec<f64> = (0..data.labels.len()).map(|at| rows.iter().map(|row| row[at]).sum()).collect();
    let peak = widened(extent(totals.iter().copied().chain([0.0]))).1;
    let y = if centred { Axis::plain(-peak / 2.0..peak / 2.0) } else { Axis::from_zero([peak]).titled(&data.unit) };
    let plot = Plot::new(Axis::across(&data.labels, 0.0), y);
    let base = |(at, total): (usize, &f64)| (at as f64, if centred { -total / 2.0 } else { 0.0 });
    let mut floor: Vec<Point> = totals.iter().enumerate().map(base).collect();
    for (series, values) in rows.iter().enumerate() {
        let roof: Vec<_> = floor.iter().zip(values).map(|((x, y), value)| (*x, y + value)).collect();
        let outline = |points: &[Point]| if centred { rounded(points) } else { points.to_vec() };
        plot.tip(names[series].into()).band(&outline(&floor), &outline(&roof), Tone::series(series), 0.85);
        floor = roof;
    }
    Ok(html! {
        (plot.finish()) (legend(names))
        @if centred { p.kit-note { "At its widest: " (amount(extent(totals).1, &data.unit)) } }
    })
}

/// A curve through evenly spaced points that overshoots none of them.
fn rounded(points: &[Point]) -> Vec<Point> {
    let steps = (120 / points.len()).max(1);
    let rise = |at: usize| points.get(at).zip(points.get(at.wrapping_sub(1))).map_or(0.0, |(to, from)| to.1 - from.1);
    let slope = |at: usize| match (rise(at), rise(at + 1)) {
        (before, after) if before * after > 0.0 => 2.0 * before * after / (before + after),
        _ => 0.0,
    };
    let stretch = |at: usize| {
        let (leaving, arriving) = (slope(at), slope(at + 1));
        ease(points[at], points[at + 1], steps).map(move |(x, y)| {
            let t = x - points[at].0;
            (x, y + t * (1.0 - t) * (leaving * (1.0 - t) - arriving * t))
        })
    };
    (0..points.len() - 1).flat_map(stretch).collect()
}

pub fn bump(data: Grid<40>) -> Drawn {
    let (rows, names) = (data.full()?, data.names());
    let ranks: Vec<_> = (1..=rows.len()).map(|rank| format!("#{rank}")).collect();
    let plot = Plot::new(Axis::across(&data.labels, 0.15), Axis::down(ranks.iter().map(String::as_str), 0.3));
    for (series, values) in rows.iter().enumerate() {
        let place = |at: usize| (at as f64, rows.iter().filter(|other| other[at] > values[at]).count() as f64);
        plot.line((1..values.len()).flat_map(|at| ease(place(at - 1), place(at), 12)), Tone::series(series), 3.0, 0.85);
        for (at, label) in data.labels.iter().enumerate() {
            plot.tip(format!("{} {label}: {}", names[series], amount(values[at], &data.unit)));
            plot.dot(place(at), 5.0, Tone::series(series), 1.0);
        }
    }
    Ok(html! { (plot.finish()) (legend(names)) })
}

pub fn slope(data: Grid) -> Drawn {
    const ENDS: [f64; 2] = [72.0, 226.0];
    require!(data.labels.len() == 2, "`data.labels` has {} entries; give 2, for before and after", data.labels.len());
    let (rows, names, plot) = (data.full()?, data.names(), Plot::free(240.0));
    let (low, high) = widened(extent(rows.concat()));
    let height = |value: f64| 32.0 + Axis::plain(high..low).share(value) * 198.0;
    for (end, x) in ENDS.into_iter().enumerate() {
        plot.line([(x, 24.0), (x, 238.0)], Tone::RULE, 1.0, 1.0);
        plot.words(&shorten(&data.labels[end], 20), (x, 8.0), (0.0, 0.0), HPos::Center, Tone::FAINT);
        for (series, y) in apart(rows.iter().map(|row| height(row[end])), 232.0) {
            let (told, tone) = (amount(rows[series][end], &data.unit), Tone::series(series));
            let full = format!("{told} {}", names[series]);
            let (text, offset, side) =
                if end == 0 { (shorten(&told, 10), -9.0, HPos::Right) } else { (shorten(&full, 26), 9.0, HPos::Left) };
            plot.dot((x, height(rows[series][end])), 4.0, tone, 1.0);
            plot.tip(full).words(&text, (x, y), (offset, 0.0), side, tone);
        }
    }
    for (series, row) in rows.iter().enumerate() {
        plot.line([0, 1].map(|end| (ENDS[end], height(row[end]))), Tone::series(series), 2.0, 1.0);
    }
    Ok(plot.finish())
}

/// Each index with a height near its own, a line from the next and not below `bottom`.
pub fn apart(heights: impl Iterator<Item = f64>, bottom: f64) -> Vec<(usize, f64)> {
    const LINE: f64 = 14.0;
    let mut placed: Vec<_> = heights.enumerate().collect();
    placed.sort_by(|one, other| one.1.total_cmp(&other.1));
    let (count, mut least) = (placed.len(), 0.0_f64);
    for (rank, (_, y)) in placed.iter_mut().enumerate() {
        *y = y.max(least).min(bottom - LINE * (count - 1 - rank) as f64);
        least = *y + LINE;
    }
    placed
}

pub fn heatmap(data: Grid<100, 60>) -> Drawn {
    let rows = data.sparse()?;
    let (low, high) = extent(rows.iter().flatten().flatten().copied());
    let share = |value: f64| if low < high { 0.06 + 0.94 * (value - low) / (high - low) } else { 0.5 };
    let (is_roomy, every) = (data.labels.len() <= 8, data.labels.len().div_ceil(8));
    Ok(html! {
        div.kit-scroll { table.kit-cells.kit-dense[!is_roomy] {
            @for (name, values) in data.names().into_iter().zip(&rows) {
                tr {
                    th scope="row" { (name) }
                    @for (label, value) in data.labels.iter().zip(values) {
                        @if let Some(value) = *value {
                            @let tip = format!("{name}, {label}: {}", amount(value, &data.unit));
                            td.k0 style=(shade(share(value))) title=(tip) {
                                @if is_roomy { (amount(value, "")) }
                            }
                        } @else { td {} }
                    }
                }
            }
            tr {
                th {}
                @for labels in data.labels.chunks(every) { th scope="col" colspan=(labels.len()) { (labels[0]) } }
            }
        } }
        p.kit-legend { span { (amount(low, &data.unit)) i.kit-ramp.k0 {} (amount(high, &data.unit)) } }
    })
}

#[derive(Deserialize)]
pub struct Timeline {
    events: List<Event, 200>,
}

#[derive(Deserialize)]
struct Event {
    when: Label,
    label: Label,
    #[serde(default)]
    detail: Label,
}

pub fn timeline(data: Timeline) -> Drawn {
    Ok(html! { dl.kit-timeline {
        @for event in data.events.iter() { dt { (event.when) } dd { (event.label) small { (event.detail) } } }
    } })
}
