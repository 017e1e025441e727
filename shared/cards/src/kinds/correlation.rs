use backchannel_text::width;
use maud::html;
use serde::Deserialize;

use crate::Drawn;
use crate::axis::{Axis, shorten};
use crate::data::{Grid, Label, List, MOST_SERIES, Number, Samples, enrol, extent, require};
use crate::figures::{amount, figure};
use crate::parts::{legend, shade};
use crate::plot::{HPos, Plot, Point, polar};
use crate::sheet::{LETTER, Tone, WIDTH};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Points {
    points: List<Observation, 5000>,
    #[serde(default)]
    x_label: Label,
    #[serde(default)]
    y_label: Label,
}

#[derive(Deserialize)]
struct Observation {
    x: Number,
    y: Number,
    size: Option<Number>,
    #[serde(default)]
    label: Label,
    #[serde(default)]
    group: Label,
}

impl Observation {
    fn place(&self) -> Point {
        (self.x.0, self.y.0)
    }
}

pub fn bubble(data: Points) -> Drawn {
    scatter(&data, false)
}

pub fn connectedscatter(data: Points) -> Drawn {
    scatter(&data, true)
}

fn scatter(data: &Points, joined: bool) -> Drawn {
    let (points, mut groups) = (&data.points, Vec::new());
    for (at, point) in points.iter().enumerate() {
        require!(point.size.is_none_or(|size| size.0 >= 0.0), "`data.points[{at}].size` is negative; give 0 or more");
        require!(
            enrol(&mut groups, &point.group) < MOST_SERIES,
            "`data.points[{at}].group`: give at most {MOST_SERIES} groups"
        );
    }
    let x = Axis::around(points.iter().map(|point| point.x.0)).titled(&data.x_label);
    let plot = Plot::new(x, Axis::around(points.iter().map(|point| point.y.0)).titled(&data.y_label));
    let largest = extent(points.iter().filter_map(|point| Some(point.size?.0))).1;
    let radius = |point: &Observation| match point.size {
        Some(size) if largest > 0.0 => (16.0 * (size.0 / largest).sqrt()).max(1.5),
        _ if points.len() > 200 => 2.0,
        _ => 4.0,
    };
    for (index, group) in groups.iter().enumerate() {
        let (members, tone) = (points.iter().filter(|point| *point.group == **group), Tone::series(index));
        if joined {
            plot.line(members.clone().map(Observation::place), tone, 1.6, 0.7);
        }
        for point in members {
            let size = point.size.map(|size| format!(", size {}", figure(size.0))).unwrap_or_default();
            plot.tip(format!("{} ({}, {}){size}", point.label, figure(point.x.0), figure(point.y.0)));
            plot.dot(point.place(), radius(point), tone, if joined { 1.0 } else { 0.65 });
        }
    }
    // A label that would cover another is left to its tooltip.
    let mut taken: Vec<(f64, f64, f64)> = Vec::new();
    for point in points.iter().filter(|point| !point.label.is_empty()) {
        let (text, (x, y)) = (shorten(&point.label, 18), plot.pixel(point.place()));
        let (half, rise) = (width(&text) as f64 * LETTER / 2.0, radius(point) + 7.0);
        let centre = x.clamp(half, WIDTH - half);
        let is_free = |drop: &f64| {
            let is_clear = |other: &(f64, f64, f64)| {
                (other.0 - centre).abs() > other.2 + half || (other.1 - y - drop).abs() > 12.0
            };
            y + drop > 6.0 && taken.iter().all(is_clear)
        };
        if let Some(drop) = [-rise, rise].into_iter().find(is_free) {
            plot.words(&text, point.place(), (centre - x, drop), HPos::Center, Tone::INK);
            taken.push((centre, y + drop, half));
        }
    }
    Ok(html! { (plot.finish()) (legend(groups)) })
}

pub fn correlogram(data: Samples<12>) -> Drawn {
    let count = data.series[0].values.len();
    require!(data.series.len() > 1 && count > 2, "`data.series`: give at least 2 series of at least 3 values");
    let mut centred = Vec::new();
    for (at, series) in data.series.iter().enumerate() {
        require!(series.values.len() == count, "`data.series[{at}].values`: give {count}, as many as in the first");
        // Measured from the first, a constant series comes out as exactly 0.
        let values = series.values.iter().map(|value| value.0 - series.values[0].0);
        let mean = values.clone().sum::<f64>() / count as f64;
        centred.push(values.map(|value| value - mean).collect::<Vec<_>>());
    }
    let dot = |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f64>();
    let pearson = |one: &[f64], other: &[f64]| dot(one, other) / dot(one, one).sqrt() / dot(other, other).sqrt();
    Ok(html! {
        div.kit-scroll { table.kit-cells {
            @for (row, name) in data.names().enumerate().skip(1) {
                tr {
                    th scope="row" { (name) }
                    @for other in &centred[..row] {
                        @let r = pearson(&centred[row], other);
                        @if r.is_finite() {
                            td.(Tone::series(usize::from(r < 0.0)).class()) style=(shade(r.abs())) {
                                (format!("{r:.2}").replace('-', "−"))
                            }
                        } @else { td title="One of the two does not vary" { "–" } }
                    }
                }
            }
            tr { th {} @for name in data.names().take(centred.len() - 1) { th scope="col" { (name) } } }
        } }
        p.kit-note { "Pearson’s r, n = " (count) }
    })
}

pub fn radar(data: Grid<12>) -> Drawn {
    let (rows, spokes) = (data.amounts()?, data.labels.len());
    require!(spokes >= 3, "`data.labels` has {spokes} entries; give 3 to 12");
    let (scale, plot, centre) = (Axis::from_zero(rows.concat()), Plot::free(250.0), (WIDTH / 2.0, 128.0));
    let place = |spoke: usize, share: f64| polar(centre, 100.0 * share, spoke as f64 / spokes as f64);
    for (spoke, label) in data.labels.iter().enumerate() {
        plot.line([centre, place(spoke, 1.0)], Tone::RULE, 1.0, 1.0);
        let at = place(spoke, 1.11);
        let side = match at.0 - centre.0 {
            ..-1.0 => HPos::Right,
            1.0.. => HPos::Left,
            _ => HPos::Center,
        };
        plot.tip(label.to_string()).words(&shorten(label, 14), at, (0.0, 0.0), side, Tone::INK);
    }
    for (value, label) in scale.ticks.iter().skip(1) {
        plot.line((0..=spokes).map(|spoke| place(spoke, scale.share(*value))), Tone::RULE, 1.0, 1.0);
        plot.words(label, place(0, scale.share(*value)), (-5.0, 5.0), HPos::Right, Tone::FAINT);
    }
    for (series, values) in rows.iter().enumerate() {
        let (outline, tone) =
            ((0..=spokes).map(|spoke| place(spoke, scale.share(values[spoke % spokes]))), Tone::series(series));
        plot.shape(outline.clone(), tone, 0.14);
        plot.line(outline.clone(), tone, 1.8, 1.0);
        for ((at, label), value) in outline.zip(data.labels.iter()).zip(values) {
            plot.tip(format!("{label}: {}", amount(*value, &data.unit))).dot(at, 2.8, tone, 1.0);
        }
    }
    Ok(html! { (plot.finish()) (legend(data.names())) })
}
