//! Lays panels out on a page. Lengths here are in page units, which the canvas turns into pixels.

use backchannel_text::{clip, length, one_line};
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::canvas::Canvas;
use crate::panels::{Layer, Marks, Panel, Plot};
use crate::{History, RenderError};

const INK: RGBColor = RGBColor(28, 32, 40);
const MUTED: RGBColor = RGBColor(92, 99, 112);
const RULE: RGBColor = RGBColor(160, 166, 176);
const GRID: RGBColor = RGBColor(229, 232, 237);
const BLANK: RGBColor = RGBColor(245, 246, 248);

const MARGIN: i32 = 22;
const LINE_WIDTH: u32 = 3;
/// The room for a legend's sample, before its name.
const SAMPLE: i32 = 32;
const LEGEND_GAP: i32 = 22;
const LEGEND_LINE: i32 = 28;

type Area<'a> = DrawingArea<Canvas<'a>, Shift>;
type Drawn<T = ()> = Result<T, RenderError>;

/// The page's pixels, three bytes each.
pub(crate) fn draw(history: &History, panels: &[Panel], scope: &str, size: (u32, u32)) -> Drawn<Vec<u8>> {
    // A panel on its own gets a smaller page, so that its lettering grows with it.
    let (page_width, grid) = if panels.len() == 1 { (1280, (1, 1)) } else { (1920, (3, 2)) };
    let mut pixels = vec![255; (size.0 * size.1 * 3) as usize];
    {
        let page = Canvas::new(&mut pixels, size, page_width)?.into_drawing_area().margin(28, 8, MARGIN, MARGIN);
        let (heading, body) = page.split_vertically(92);
        draw_heading(&heading.margin(0, 0, MARGIN, MARGIN), history, scope)?;
        for (area, panel) in body.split_evenly(grid).iter().zip(panels) {
            draw_panel(&area.margin(12, 16, MARGIN, MARGIN), panel)?;
        }
    }
    Ok(pixels)
}

fn plain(size: u32, colour: &RGBColor) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(colour).pos(Pos::new(HPos::Left, VPos::Center))
}

fn bold(size: u32) -> TextStyle<'static> {
    ("sans-serif", size, FontStyle::Bold).into_font().color(&INK).pos(Pos::new(HPos::Left, VPos::Center))
}

fn width(area: &Area) -> i32 {
    area.dim_in_pixel().0 as i32
}

fn text_width(area: &Area, text: &str, style: &TextStyle) -> Drawn<i32> {
    Ok(area.estimate_text_size(text, style)?.0 as i32)
}

/// `text`, cut short if it is wider than `room`.
fn fitted(area: &Area, text: &str, style: &TextStyle, room: i32) -> Drawn<String> {
    let mut kept = length(text).min(200);
    while kept > 1 && text_width(area, &clip(text, kept), style)? > room {
        kept -= 1;
    }
    Ok(clip(text, kept).into_owned())
}

fn draw_heading(area: &Area, history: &History, scope: &str) -> Drawn {
    let [first, last] = [0, history.days().len() - 1].map(|day| history.date(day).format("%b %-d, %Y"));
    let style = plain(22, &MUTED);
    let period = fitted(area, &format!("{first} to {last} · {}", one_line(scope)), &style, width(area))?;
    area.draw_text("Backchannel history", &bold(36), (0, 20))?;
    area.draw_text(&period, &style, (0, 60))?;
    Ok(())
}

fn draw_panel(area: &Area, panel: &Panel) -> Drawn {
    let (top, rest) = area.split_vertically(48);
    top.draw(&PathElement::new([(0, 0), (width(area), 0)], GRID.stroke_width(2)))?;
    top.draw_text(panel.title, &bold(24), (0, 26))?;
    let style = plain(20, &MUTED).pos(Pos::new(HPos::Right, VPos::Center));
    let room = width(area) - text_width(area, panel.title, &bold(24))? - LEGEND_GAP;
    top.draw_text(&fitted(area, &panel.note, &style, room)?, &style, (width(area), 27))?;

    let Some(plot) = &panel.plot else {
        let (width, height) = rest.dim_in_pixel();
        let centred = plain(26, &MUTED).pos(Pos::new(HPos::Center, VPos::Center));
        rest.fill(&BLANK)?;
        return Ok(rest.draw_text("no data", &centred, (width as i32 / 2, height as i32 / 2))?);
    };
    let legend_height = draw_legend(&rest, &plot.layers)?;
    draw_plot(&rest.margin(legend_height + 18, 0, 0, 0), plot)
}

/// Flows the entries over as many lines as they need, and returns the height used.
fn draw_legend(area: &Area, layers: &[Layer]) -> Drawn<i32> {
    let style = plain(20, &INK);
    let (mut x, mut y) = (0, LEGEND_LINE / 2);
    for Layer { name, colour, marks } in layers {
        let name = fitted(area, name, &style, width(area) / 2 - SAMPLE - LEGEND_GAP)?;
        let length = SAMPLE + text_width(area, &name, &style)?;
        if x + length > width(area) {
            (x, y) = (0, y + LEGEND_LINE);
        }
        match marks {
            Marks::Bars(_) => area.draw(&Rectangle::new([(x, y - 8), (x + 24, y + 8)], colour.filled()))?,
            Marks::Dots(_) => area.draw(&Circle::new((x + 14, y), 6, colour.filled()))?,
            Marks::Line(_) => area.draw(&PathElement::new([(x + 2, y), (x + 22, y)], colour.stroke_width(5)))?,
        }
        area.draw_text(&name, &style, (x + SAMPLE, y))?;
        x += length + LEGEND_GAP;
    }
    Ok(y + LEGEND_LINE / 2)
}

fn draw_plot(area: &Area, Plot { x, y, layers }: &Plot) -> Drawn {
    let mut chart = ChartBuilder::on(area)
        .x_label_area_size(62)
        .y_label_area_size(112)
        .margin_right(26)
        .build_cartesian_2d(x.clone(), y.clone())?;
    chart
        .configure_mesh()
        .disable_x_mesh()
        .bold_line_style(GRID.stroke_width(2))
        .axis_style(RULE.stroke_width(2))
        .set_all_tick_mark_size(6)
        .label_style(plain(19, &MUTED))
        .axis_desc_style(plain(20, &INK))
        .x_desc(x.title)
        .y_desc(y.title)
        .draw()?;

    for Layer { colour, marks, .. } in layers {
        let dot = |at, radius| Circle::new(at, radius, colour.filled());
        match marks {
            Marks::Bars(bars) => drop(chart.draw_series(bars.iter().map(|&bar| Rectangle::new(bar, colour.filled())))?),
            Marks::Dots(dots) => {
                let radius = (600 / dots.len().max(1)).clamp(3, 7) as u32;
                chart.draw_series(dots.iter().map(|&at| dot(at, radius)))?;
            }
            Marks::Line(stretches) => {
                let stroke = colour.stroke_width(LINE_WIDTH);
                chart.draw_series(stretches.iter().map(|points| PathElement::new(points.clone(), stroke)))?;
                // A dot on the end shows where a line stops, and shows a line of one point at all.
                chart.draw_series(stretches.iter().filter_map(|points| points.last()).map(|&at| dot(at, 4)))?;
            }
        }
    }
    Ok(())
}
