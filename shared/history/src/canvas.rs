//! A plotters backend over RGB pixels. Plotters' own bitmap backend leaves thick lines jagged and cannot zoom.

use std::collections::HashMap;
use std::convert::Infallible;

use ab_glyph::{Font, FontRef, Glyph, InvalidFont, PxScale, ScaleFont, point};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind, FontStyle,
    FontTransform,
};

type Drawn<T = ()> = Result<T, DrawingErrorKind<Infallible>>;

pub(crate) struct Canvas<'a> {
    pixels: &'a mut [u8],
    size: (u32, u32),
    /// Pixels to a page unit.
    zoom: f32,
    regular: FontRef<'static>,
    bold: FontRef<'static>,
}

impl<'a> Canvas<'a> {
    pub fn new(pixels: &'a mut [u8], size: (u32, u32), page_width: u32) -> Result<Self, InvalidFont> {
        let regular = FontRef::try_from_slice(dejavu::sans::regular())?;
        let bold = FontRef::try_from_slice(dejavu::sans::bold())?;
        Ok(Self { pixels, size, zoom: size.0 as f32 / page_width as f32, regular, bold })
    }

    fn place(&self, (x, y): BackendCoord) -> (f32, f32) {
        (x as f32 * self.zoom, y as f32 * self.zoom)
    }

    fn blend(&mut self, (x, y): (i32, i32), colour: BackendColor, cover: f32) {
        if cover <= 0.0 || x < 0 || y < 0 || x >= self.size.0 as i32 || y >= self.size.1 as i32 {
            return;
        }
        let at = (y as usize * self.size.0 as usize + x as usize) * 3;
        let cover = cover.min(1.0) * colour.alpha as f32;
        for (old, new) in self.pixels[at..at + 3].iter_mut().zip(<[u8; 3]>::from(colour.rgb)) {
            *old = (f32::from(*old) + (f32::from(new) - f32::from(*old)) * cover + 0.5) as u8;
        }
    }

    /// Fills the whole pixels nearest to a box, and at least one each way, so that edges are sharp and nothing vanishes.
    fn fill(&mut self, from: (f32, f32), to: (f32, f32), colour: BackendColor) {
        let span = |a: f32, b: f32| {
            let start = a.min(b).round() as i32;
            start..(a.max(b).round() as i32).max(start + 1)
        };
        for y in span(from.1, to.1) {
            for x in span(from.0, to.0) {
                self.blend((x, y), colour, 1.0);
            }
        }
    }

    /// Covers everything within `radius` of a path, with a soft edge.
    fn stroke(&mut self, path: &[(f32, f32)], radius: f32, colour: BackendColor) {
        // Each pixel is blended once, at its fullest cover. Blending by segment would leave a bead at every joint.
        let mut covers = HashMap::new();
        for (from, to) in path.iter().zip(path.iter().skip(1)) {
            let around = |a: f32, b: f32| (a.min(b) - radius - 1.0) as i32..=(a.max(b) + radius + 1.0) as i32;
            let (dx, dy) = (to.0 - from.0, to.1 - from.1);
            let squared = (dx * dx + dy * dy).max(f32::EPSILON);
            for y in around(from.1, to.1) {
                for x in around(from.0, to.0) {
                    let (px, py) = (x as f32 + 0.5 - from.0, y as f32 + 0.5 - from.1);
                    let along = ((px * dx + py * dy) / squared).clamp(0.0, 1.0);
                    let (ox, oy) = (px - along * dx, py - along * dy);
                    let cover = radius + 0.5 - (ox * ox + oy * oy).sqrt();
                    if cover > 0.0 {
                        covers.entry((x, y)).and_modify(|most| *most = cover.max(*most)).or_insert(cover);
                    }
                }
            }
        }
        covers.into_iter().for_each(|(at, cover)| self.blend(at, colour, cover));
    }

    /// The font for `style`, the glyphs of `text` along a baseline from the origin, and their width in pixels.
    fn set(&self, text: &str, style: &impl BackendTextStyle) -> (&FontRef<'static>, Vec<Glyph>, f32) {
        let font = if matches!(style.style(), FontStyle::Bold) { &self.bold } else { &self.regular };
        let em = style.size() as f32 * self.zoom;
        let scaled = font.as_scaled(PxScale::from(em * font.height_unscaled() / font.units_per_em().unwrap_or(2048.0)));
        let (mut glyphs, mut x) = (Vec::<Glyph>::new(), 0.0);
        for mut glyph in text.chars().map(|c| scaled.scaled_glyph(c)) {
            x += glyphs.last().map_or(0.0, |last| scaled.kern(last.id, glyph.id));
            glyph.position = point(x, 0.0);
            x += scaled.h_advance(glyph.id);
            glyphs.push(glyph);
        }
        (font, glyphs, x)
    }
}

impl DrawingBackend for Canvas<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        <[u32; 2]>::from(self.size).map(|pixels| (pixels as f32 / self.zoom) as u32).into()
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_rect<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S, filled: bool) -> Drawn {
        if !filled {
            return self.draw_path([from, (to.0, from.1), to, (from.0, to.1), from], style);
        }
        self.fill(self.place(from), self.place(to), style.color());
        Ok(())
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Drawn {
        self.draw_path([from, to], style)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(&mut self, path: I, style: &S) -> Drawn {
        let points: Vec<_> = path.into_iter().map(|at| self.place(at)).collect();
        let radius = style.stroke_width() as f32 * self.zoom / 2.0;
        match points[..] {
            // Rules and ticks are sharp.
            [(x0, y0), (x1, y1)] if x0 == x1 || y0 == y1 => {
                let (from, to) =
                    ((x0.min(x1) - radius, y0.min(y1) - radius), (x0.max(x1) + radius, y0.max(y1) + radius));
                self.fill(from, to, style.color());
            }
            _ => self.stroke(&points, radius, style.color()),
        }
        Ok(())
    }

    /// The pages have only solid dots.
    fn draw_circle<S: BackendStyle>(&mut self, centre: BackendCoord, radius: u32, style: &S, _filled: bool) -> Drawn {
        self.stroke(&[self.place(centre); 2], radius as f32 * self.zoom, style.color());
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, at: BackendCoord) -> Drawn {
        let (font, glyphs, width) = self.set(text, style);
        let outlines: Vec<_> = glyphs.into_iter().filter_map(|glyph| font.outline_glyph(glyph)).collect();
        let left = match style.anchor().h_pos {
            HPos::Left => 0.0,
            HPos::Center => -width / 2.0,
            HPos::Right => -width,
        };
        // In ems. Capitals are 0.73 high, and descenders reach 0.21 below the baseline.
        let baseline = match style.anchor().v_pos {
            VPos::Top => 0.8,
            VPos::Center => 0.36,
            VPos::Bottom => -0.21,
        } * style.size() as f32
            * self.zoom;
        let (x0, y0) = self.place(at);
        let (turn, colour): (FontTransform, _) = (style.transform(), style.color());
        for outline in outlines {
            let corner = outline.px_bounds().min;
            let (dx, dy) = ((corner.x + left.round()) as i32, (corner.y + baseline.round()) as i32);
            outline.draw(|x, y, cover| {
                let (x, y) = turn.transform(dx + x as i32, dy + y as i32);
                self.blend((x0 as i32 + x, y0 as i32 + y), colour, cover);
            });
        }
        Ok(())
    }

    fn estimate_text_size<S: BackendTextStyle>(&self, text: &str, style: &S) -> Drawn<(u32, u32)> {
        Ok(((self.set(text, style).2 / self.zoom).ceil() as u32, style.size() as u32))
    }
}
