//! A backend for plotters that writes SVG with classes in place of colours, so that one drawing suits light and dark.

use std::cell::RefCell;
use std::convert::Infallible;
use std::rc::Rc;

use maud::{Markup, PreEscaped, html};
use plotters::style::RGBColor;
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind};

use crate::data::MOST_SERIES;

/// Plotters counts whole dots, so each pixel has this many.
pub const DOTS: f64 = 10.0;
pub const WIDTH: f64 = 400.0;
/// The usual width of a column of text.
pub const LETTER: f64 = 6.6;

/// A colour of the style sheet.
#[derive(Clone, Copy, PartialEq)]
pub struct Tone(u8);

impl Tone {
    pub const INK: Self = Self(8);
    pub const FAINT: Self = Self(9);
    pub const RULE: Self = Self(10);
    pub const PAPER: Self = Self(11);

    pub fn series(index: usize) -> Self {
        Self((index % MOST_SERIES) as u8)
    }

    pub fn class(self) -> String {
        format!("k{}", self.0)
    }

    pub fn colour(self) -> RGBColor {
        RGBColor(self.0, 0, 0)
    }
}

#[derive(Default)]
struct Marks {
    svg: String,
    tip: Option<String>,
}

#[derive(Clone)]
pub struct Sheet {
    height: f64,
    marks: Rc<RefCell<Marks>>,
}

type Outcome<T = ()> = Result<T, DrawingErrorKind<Infallible>>;

impl Sheet {
    pub fn new(height: f64) -> Self {
        Self { height, marks: Rc::default() }
    }

    /// What the next mark says when the pointer is on it.
    pub fn tip(&self, text: String) {
        self.marks.borrow_mut().tip = Some(text);
    }

    pub fn finish(self) -> Markup {
        let frame = format!("0 0 {} {}", WIDTH * DOTS, (self.height * DOTS).round());
        html! { svg.kit-plot viewBox=(frame) { (PreEscaped(self.marks.take().svg)) } }
    }

    fn mark(&self, tag: &str, colour: BackendColor, attributes: &str, inner: Markup) -> Outcome {
        let Marks { svg, tip } = &mut *self.marks.borrow_mut();
        let inner = html! { @if let Some(tip) = tip.take() { title { (tip) } } (inner) }.into_string();
        let opacity = if colour.alpha < 1.0 { format!(r#" opacity="{}""#, colour.alpha) } else { String::new() };
        if colour.alpha > 0.0 {
            *svg += &format!(r#"<{tag} class="k{}" {attributes}{opacity}>{inner}</{tag}>"#, colour.rgb.0);
        }
        Ok(())
    }
}

fn listed(points: impl IntoIterator<Item = BackendCoord>) -> String {
    points.into_iter().map(|(x, y)| format!("{x},{y} ")).collect()
}

impl DrawingBackend for Sheet {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        ((WIDTH * DOTS) as u32, (self.height * DOTS) as u32)
    }

    fn ensure_prepared(&mut self) -> Outcome {
        Ok(())
    }

    fn present(&mut self) -> Outcome {
        Ok(())
    }

    fn draw_pixel(&mut self, at: BackendCoord, colour: BackendColor) -> Outcome {
        self.draw_circle(at, 1, &colour, true)
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Outcome {
        self.draw_path([from, to], style)
    }

    fn draw_rect<S: BackendStyle>(&mut self, one: BackendCoord, other: BackendCoord, style: &S, _: bool) -> Outcome {
        let (x, y) = (one.0.min(other.0), one.1.min(other.1));
        let (width, height) = (one.0.abs_diff(other.0).max(10), one.1.abs_diff(other.1).max(10));
        self.mark(
            "rect",
            style.color(),
            &format!(r#"x="{x}" y="{y}" width="{width}" height="{height}" rx="15""#),
            html! {},
        )
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, path: I, style: &S) -> Outcome {
        let attributes = format!(r#"points="{}" stroke-width="{}""#, listed(path), style.stroke_width());
        self.mark("polyline", style.color(), &attributes, html! {})
    }

    fn draw_circle<S: BackendStyle>(&mut self, (x, y): BackendCoord, radius: u32, style: &S, _: bool) -> Outcome {
        self.mark("circle", style.color(), &format!(r#"cx="{x}" cy="{y}" r="{radius}""#), html! {})
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Outcome {
        self.mark("polygon", style.color(), &format!(r#"points="{}""#, listed(corners)), html! {})
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, (x, y): BackendCoord) -> Outcome {
        let anchor = match style.anchor().h_pos {
            HPos::Left => "start",
            HPos::Center => "middle",
            HPos::Right => "end",
        };
        let drop = match style.anchor().v_pos {
            VPos::Top => ".9em",
            VPos::Center => ".35em",
            VPos::Bottom => "0",
        };
        let attributes = format!(r#"x="{x}" y="{y}" dy="{drop}" text-anchor="{anchor}" font-size="{}""#, style.size());
        self.mark("text", style.color(), &attributes, html! { (text) })
    }

    fn estimate_text_size<S: BackendTextStyle>(&self, text: &str, style: &S) -> Outcome<(u32, u32)> {
        Ok(((backchannel_text::width(text) as f64 * LETTER * DOTS) as u32, style.size() as u32))
    }
}
