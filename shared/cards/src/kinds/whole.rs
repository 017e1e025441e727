use maud::html;
use serde::Deserialize;

use super::ranking::track;
use crate::Drawn;
use crate::data::{Grid, Items, Label, List, MOST_SERIES, Number, require};
use crate::figures::{amount, change, figure, percent};
use crate::parts::{between, legend, row, shade, swatch};
use crate::plot::{Plot, curve};
use crate::sheet::{Tone, WIDTH};

pub fn pie(data: Items<MOST_SERIES>) -> Drawn {
    let (total, plot, mut turn) = (data.total()?, Plot::free(180.0), 0.0);
    for (index, item) in data.items.iter().enumerate().filter(|(_, item)| item.value.0 > 0.0) {
        let share = item.value.0 / total;
        let gap = if share < 1.0 { (share / 4.0).min(0.002) } else { 0.0 };
        let edge = |radius| curve((WIDTH / 2.0, 90.0), radius, turn + gap, turn + share - gap);
        plot.tip(item.label.to_string()).band(&edge(88.0), &edge(62.0), Tone::series(index), 1.0);
        turn += share;
    }
    Ok(html! {
        div.kit-dial { (plot.finish()) p { strong { (amount(total, &data.unit)) } "in all" } }
        ul.kit-key {
            @for (index, item) in data.items.iter().enumerate() {
                li {
                    (swatch(Tone::series(index))) span { (item.label) }
                    span.kit-figure { (amount(item.value.0, &data.unit)) small { (percent(item.value.0, total)) } }
                }
            }
        }
    })
}

pub fn treemap(mut data: Items<200>) -> Drawn {
    const SIZE: [f64; 2] = [3.0, 2.0];
    let total = data.total()?;
    data.items.0.retain(|item| item.value.0 > total * 1e-9);
    data.items.0.sort_by(|one, other| other.value.0.total_cmp(&one.value.0));
    let areas: Vec<_> = data.values().map(|value| value / total * SIZE[0] * SIZE[1]).collect();
    let style = |[corner, size]: [[f64; 2]; 2]| {
        let (top, height) = (corner[1] / SIZE[1] * 100.0, size[1] / SIZE[1] * 100.0);
        format!("{};top:{top:.2}%;height:{height:.2}%", between(corner[0] / SIZE[0], (corner[0] + size[0]) / SIZE[0]))
    };
    Ok(html! { div.kit-treemap {
        @for (index, (item, tile)) in data.items.iter().zip(squarify(&areas, SIZE)).enumerate() {
            @let told = format!("{} · {}", amount(item.value.0, &data.unit), percent(item.value.0, total));
            div.(Tone::series(index).class()) style=(style(tile)) title={ (item.label) ": " (told) } {
                b { (item.label) } span { (told) }
            }
        }
    } })
}

/// The corner and size of a tile for each of `areas`, largest first. A strip grows while its tiles get squarer.
fn squarify(mut areas: &[f64], mut free: [f64; 2]) -> Vec<[[f64; 2]; 2]> {
    let (mut tiles, mut corner) = (Vec::new(), [0.0; 2]);
    while !areas.is_empty() {
        let (along, across) = if free[0] >= free[1] { (1, 0) } else { (0, 1) };
        let depth = |count: usize| areas[..count].iter().sum::<f64>() / free[along];
        let worst = |count: usize| (areas[0] / depth(count).powi(2)).max(depth(count).powi(2) / areas[count - 1]);
        let count = (1..areas.len()).find(|count| worst(count + 1) > worst(*count)).unwrap_or(areas.len());
        let (depth, mut at) = (depth(count), corner);
        for area in &areas[..count] {
            let mut size = [depth; 2];
            size[along] = area / depth;
            tiles.push([at, size]);
            at[along] += size[along];
        }
        corner[across] += depth;
        free[across] -= depth;
        areas = &areas[count..];
    }
    tiles
}

pub fn stackedbar(data: Grid<100>) -> Drawn {
    let (rows, names) = (data.amounts()?, data.names());
    let below = |label: usize, series: usize| rows[..series].iter().map(|row| row[label]).sum::<f64>();
    let scale = track((0..data.labels.len()).map(|label| below(label, rows.len())));
    Ok(html! {
        div.kit-rows {
            @for (index, label) in data.labels.iter().enumerate() {
                @let marks = html! {
                    @for (series, row) in rows.iter().enumerate().filter(|(_, row)| row[index] > 0.0) {
                        @let [from, to] = [series, series + 1].map(|count| scale.share(below(index, count)));
                        i.kit-bar.kit-part.(Tone::series(series).class()) style=(between(from, to))
                            title={ (names[series]) ": " (amount(row[index], &data.unit)) } {}
                    }
                };
                (row(&**label, marks, amount(below(index, rows.len()), &data.unit)))
            }
        }
        (legend(names))
    })
}

pub fn waterfall(data: Items) -> Drawn {
    let mut levels = vec![0.0];
    data.values().for_each(|value| levels.push(levels[levels.len() - 1] + value));
    let (scale, end) = (track(levels.iter().copied()), levels[levels.len() - 1]);
    let bar = |from, to, tone: Tone| {
        let style = between(scale.share(from), scale.share(to));
        html! { i.kit-bar.(tone.class()) style=(style) {} }
    };
    Ok(html! { div.kit-rows {
        (row(&*data.items[0].label, bar(0.0, levels[1], Tone::FAINT), amount(levels[1], &data.unit)))
        @for (item, step) in data.items.iter().zip(levels.windows(2)).skip(1) {
            @let tone = Tone::series(usize::from(item.value.0 < 0.0));
            (row(&*item.label, bar(step[0], step[1], tone), change(item.value.0, &data.unit)))
        }
        (row(html! { b { "Total" } }, bar(0.0, end, Tone::FAINT), html! { b { (amount(end, &data.unit)) } }))
    } })
}

#[derive(Deserialize)]
pub struct Rings {
    items: List<Ring, 12>,
}

#[derive(Deserialize)]
struct Ring {
    label: Label,
    value: Number,
    max: Option<Number>,
}

pub fn progressring(data: Rings) -> Drawn {
    let whole = |ring: &Ring| ring.max.map_or(100.0, |max| max.0);
    for (at, ring) in data.items.iter().enumerate() {
        require!(
            whole(ring) > 0.0 && ring.value.0 >= 0.0,
            "`data.items[{at}]`: give a `value` of 0 or more, and a `max` above 0"
        );
    }
    Ok(html! { div.kit-rings {
        @for (index, ring) in data.items.iter().enumerate() {
            figure {
                div.kit-ring.(Tone::series(index).class()) style=(shade((ring.value.0 / whole(ring)).min(1.0))) {
                    strong { (percent(ring.value.0, whole(ring))) }
                }
                figcaption {
                    (ring.label)
                    @if let Some(max) = ring.max { small { (figure(ring.value.0)) " of " (figure(max.0)) } }
                }
            }
        }
    } })
}
