//! A chart of plotters', and the marks that cards put on it.

use maud::Markup;
use plotters::prelude::*;
pub use plotters::style::text_anchor::HPos;
use plotters::style::text_anchor::{Pos, VPos};

use crate::axis::Axis;
use crate::sheet::{DOTS, LETTER, Sheet, Tone, WIDTH};

pub type Point = (f64, f64);

const TEXT: f64 = 11.5;
const SOUND: &str = "a sheet cannot fail";

pub struct Plot {
    sheet: Sheet,
    area: DrawingArea<Sheet, Cartesian2d<Axis, Axis>>,
}

fn dots(pixels: f64) -> i32 {
    (pixels * DOTS) as i32
}

fn lettering(tone: Tone, size: f64, side: HPos) -> TextStyle<'static> {
    ("sans-serif", dots(size)).into_font().color(&tone.colour()).pos(Pos::new(side, VPos::Center))
}

impl Plot {
    /// With a rule across at each tick of `y`.
    pub fn new(x: Axis, y: Axis) -> Self {
        Self::framed(x, y, 230.0, false)
    }

    /// With a row for each tick of `y`, and a rule down at each tick of `x`.
    pub fn in_rows(x: Axis, y: Axis) -> Self {
        let height = (y.span.start - y.span.end) * (170.0 / y.ticks.len() as f64).clamp(26.0, 72.0) + 50.0;
        Self::framed(x, y, height, true)
    }

    /// With no axes: points are pixels from the top left.
    pub fn free(height: f64) -> Self {
        let sheet = Sheet::new(height);
        let root = sheet.clone().into_drawing_area();
        let chart = ChartBuilder::on(&root).build_cartesian_2d(Axis::plain(0.0..WIDTH), Axis::plain(height..0.0));
        Self { area: chart.expect(SOUND).plotting_area().clone(), sheet }
    }

    fn framed(x: Axis, y: Axis, height: f64, rules_down: bool) -> Self {
        let sheet = Sheet::new(height);
        let root = sheet.clone().into_drawing_area();
        let overhang = x.widest() as f64 * LETTER / 2.0 + 2.0;
        let room = |title: &str| if title.is_empty() { 0.0 } else { 18.0 };
        let mut chart = ChartBuilder::on(&root)
            .margin_top(dots(8.0 + room(&y.title)))
            .margin_right(dots(overhang.max(8.0)))
            .x_label_area_size(dots(22.0 + room(&x.title)))
            .y_label_area_size(dots(overhang.max(y.widest() as f64 * LETTER + 10.0)))
            .build_cartesian_2d(x.clone(), y.clone())
            .expect(SOUND);
        let mut mesh = chart.configure_mesh();
        if rules_down { mesh.disable_y_mesh() } else { mesh.disable_x_mesh() }
            .bold_line_style(Tone::RULE.colour().stroke_width(dots(1.0) as u32))
            .axis_style(TRANSPARENT)
            .set_all_tick_mark_size(dots(3.5))
            .label_style(lettering(Tone::FAINT, TEXT, HPos::Center))
            .draw()
            .expect(SOUND);
        for (title, side, at) in
            [(&y.title, HPos::Left, (0.0, 7.0)), (&x.title, HPos::Right, (WIDTH - 2.0, height - 7.0))]
        {
            if !title.is_empty() {
                root.draw_text(title, &lettering(Tone::FAINT, TEXT, side), (dots(at.0), dots(at.1))).expect(SOUND);
            }
        }
        Self { area: chart.plotting_area().clone(), sheet }
    }

    /// Gives the next mark a tooltip.
    pub fn tip(&self, text: String) -> &Self {
        self.sheet.tip(text);
        self
    }

    pub fn line(&self, points: impl IntoIterator<Item = Point>, tone: Tone, width: f64, opacity: f64) {
        let style = tone.colour().mix(opacity).stroke_width(dots(width) as u32);
        self.area.draw(&PathElement::new(Vec::from_iter(points), style)).expect(SOUND);
    }

    pub fn shape(&self, corners: impl IntoIterator<Item = Point>, tone: Tone, opacity: f64) {
        self.area.draw(&Polygon::new(Vec::from_iter(corners), tone.colour().mix(opacity).filled())).expect(SOUND);
    }

    /// The area between two lines that run the same way.
    pub fn band(&self, one: &[Point], other: &[Point], tone: Tone, opacity: f64) {
        self.shape(one.iter().chain(other.iter().rev()).copied(), tone, opacity);
    }

    pub fn block(&self, corners: [Point; 2], tone: Tone, opacity: f64) {
        self.area.draw(&Rectangle::new(corners, tone.colour().mix(opacity).filled())).expect(SOUND);
    }

    pub fn dot(&self, at: Point, radius: f64, tone: Tone, opacity: f64) {
        self.area.draw(&Circle::new(at, dots(radius), tone.colour().mix(opacity).filled())).expect(SOUND);
    }

    /// Words whose `side` is `offset` pixels from `at`.
    pub fn words(&self, text: &str, at: Point, offset: Point, side: HPos, tone: Tone) {
        let words = Text::new(text.to_owned(), (dots(offset.0), dots(offset.1)), lettering(tone, TEXT, side));
        self.area.draw(&(EmptyElement::at(at) + words)).expect(SOUND);
    }

    /// Where a point is on the sheet.
    pub fn pixel(&self, at: Point) -> Point {
        let (x, y) = self.area.map_coordinate(&at);
        (f64::from(x) / DOTS, f64::from(y) / DOTS)
    }

    pub fn finish(self) -> Markup {
        self.sheet.finish()
    }
}

/// The point `turn` of the way round clockwise from the top.
pub fn polar((x, y): Point, radius: f64, turn: f64) -> Point {
    let (sin, cos) = (turn * std::f64::consts::TAU).sin_cos();
    (x + radius * sin, y - radius * cos)
}

pub fn curve(centre: Point, radius: f64, from: f64, to: f64) -> Vec<Point> {
    let steps = ((to - from).abs() * 96.0).ceil().max(1.0);
    (0..=steps as u32).map(|step| polar(centre, radius, from + (to - from) * f64::from(step) / steps)).collect()
}

/// An S from one point to the next, level at both.
pub fn ease(from: Point, to: Point, steps: usize) -> impl Iterator<Item = Point> {
    let along = (0..=steps).map(move |step| step as f64 / steps as f64);
    along.map(move |t| (from.0 + (to.0 - from.0) * t, from.1 + (to.1 - from.1) * t * t * (3.0 - 2.0 * t)))
}
