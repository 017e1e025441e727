use maud::html;
use serde::Deserialize;

use crate::Drawn;
use crate::axis::{Axis, widened};
use crate::data::{Grid, Items, Label, Number, extent, require};
use crate::figures::{amount, change, figure, percent};
use crate::parts::{at, between, legend, row};
use crate::plot::{HPos, Plot, curve};
use crate::sheet::{Tone, WIDTH};

/// From zero to the furthest value, since bars are compared by length.
pub fn track(values: impl IntoIterator<Item = f64>) -> Axis {
    let (low, high) = widened(extent(values.into_iter().chain([0.0])));
    Axis::plain(low..high)
}

pub fn chart(data: Items) -> Drawn {
    bars(&data, false)
}

pub fn lollipop(mut data: Items) -> Drawn {
    data.items.0.sort_by(|one, other| other.value.0.total_cmp(&one.value.0));
    bars(&data, true)
}

fn bars(data: &Items, thin: bool) -> Drawn {
    let scale = track(data.values());
    Ok(html! { div.kit-rows {
        @for item in data.items.iter() {
            @let (end, tone) = (scale.share(item.value.0), Tone::series(usize::from(item.value.0 < 0.0)).class());
            @let marks = html! {
                i.(if thin { "kit-stem" } else { "kit-bar" }).(tone) style=(between(scale.share(0.0), end)) {}
                @if thin { i.kit-dot.(tone) style=(at(end)) {} }
            };
            (row(&*item.label, marks, amount(item.value.0, &data.unit)))
        }
    } })
}

pub fn dotplot(data: Grid<40>) -> Drawn {
    let (rows, names) = (data.sparse()?, data.names());
    let x = Axis::around(rows.iter().flatten().flatten().copied()).titled(&data.unit);
    let plot = Plot::in_rows(x, Axis::down(data.labels.iter().map(|label| &**label), 0.5));
    for (index, label) in data.labels.iter().enumerate() {
        let (y, values) =
            (index as f64, rows.iter().enumerate().filter_map(|(series, row)| Some((series, row[index]?))));
        let (least, most) = extent(values.clone().map(|(_, value)| value));
        if least < most {
            plot.line([(least, y), (most, y)], Tone::FAINT, 2.0, 0.45);
        }
        for (series, value) in values {
            plot.tip(format!("{label}, {}: {}", names[series], amount(value, &data.unit)));
            plot.dot((value, y), 5.0, Tone::series(series), 0.92);
        }
    }
    Ok(html! { (plot.finish()) (legend(names)) })
}

pub fn funnel(data: Items<20>) -> Drawn {
    data.total()?;
    let (first, widest) = (data.items[0].value.0, extent(data.values()).1);
    Ok(html! { div.kit-rows {
        @for item in data.items.iter() {
            @let half = item.value.0 / widest / 2.0;
            @let figure = html! { (amount(item.value.0, &data.unit)) small { (percent(item.value.0, first)) } };
            (row(&*item.label, html! { i.kit-bar.kit-tall.k0 style=(between(0.5 - half, 0.5 + half)) {} }, figure))
        }
    } })
}

#[derive(Deserialize)]
pub struct Bullet {
    #[serde(default)]
    label: Label,
    value: Number,
    target: Number,
    #[serde(default)]
    unit: Label,
}

pub fn bullet(Bullet { label, value: Number(value), target: Number(target), unit }: Bullet) -> Drawn {
    let scale = track([value * 1.1, target * 1.1]);
    let gap_unit = if &*unit == "%" { "points" } else { &unit };
    Ok(html! {
        p.kit-headline { strong { (amount(value, &unit)) } " " (label) }
        span.kit-track.kit-well {
            i.kit-bar.k0 style=(between(scale.share(0.0), scale.share(value))) {}
            i.kit-target style=(at(scale.share(target))) {}
        }
        p.kit-note { (change(value - target, gap_unit)) " against a target of " (amount(target, &unit)) }
    })
}

#[derive(Deserialize)]
pub struct Gauge {
    value: Number,
    max: Number,
    min: Option<Number>,
    #[serde(default)]
    label: Label,
    #[serde(default)]
    unit: Label,
}

pub fn gauge(data: Gauge) -> Drawn {
    let (least, most, value) = (data.min.map_or(0.0, |min| min.0), data.max.0, data.value.0);
    require!(most > least, "`data.max` must be above `min`, which is {}", figure(least));
    let (plot, centre, share) = (Plot::free(150.0), (WIDTH / 2.0, 128.0), Axis::plain(least..most).share(value));
    // A value out of range is news, and no mistake.
    let tone = Tone::series(usize::from(!(0.0..=1.0).contains(&share)));
    for (share, tone) in [(1.0, Tone::RULE), (share.clamp(0.0, 1.0), tone)] {
        let edge = |radius| curve(centre, radius, -0.25, share / 2.0 - 0.25);
        plot.band(&edge(124.0), &edge(102.0), tone, 1.0);
    }
    for (end, offset) in [(least, -113.0), (most, 113.0)] {
        plot.words(&figure(end), centre, (offset, 12.0), HPos::Center, Tone::FAINT);
    }
    Ok(html! { div.kit-dial.kit-gauge { (plot.finish()) p { strong { (amount(value, &data.unit)) } (data.label) } } })
}
