//! Points and boxes, in CSS pixels.

use std::fmt;
use std::ops::{Add, Mul, Sub};

/// Also a size, or a step.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Point {
    pub x: f64,
    pub y: f64,
}

pub(super) const fn point(x: f64, y: f64) -> Point {
    Point { x, y }
}

impl Point {
    pub fn length(self) -> f64 {
        self.x.hypot(self.y)
    }

    pub fn towards(self, other: Self, share: f64) -> Self {
        self + (other - self) * share
    }
}

impl Add for Point {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        point(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Point {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        point(self.x - other.x, self.y - other.y)
    }
}

impl Mul<f64> for Point {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        point(self.x * factor, self.y * factor)
    }
}

/// As in the data of a path.
impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", tenths(self.x), tenths(self.y))
    }
}

pub(super) fn tenths(pixels: f64) -> f64 {
    (pixels * 10.0).round() / 10.0
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Frame {
    pub centre: Point,
    pub size: Point,
}

impl Frame {
    pub fn between(low: Point, high: Point) -> Self {
        Self { centre: low.towards(high, 0.5), size: high - low }
    }

    /// The top left corner.
    pub fn low(self) -> Point {
        self.centre - self.size * 0.5
    }

    pub fn high(self) -> Point {
        self.centre + self.size * 0.5
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { size: self.size + point(margin, margin) * 2.0, ..self }
    }

    pub fn joined(self, other: Self) -> Self {
        let low = point(self.low().x.min(other.low().x), self.low().y.min(other.low().y));
        Self::between(low, point(self.high().x.max(other.high().x), self.high().y.max(other.high().y)))
    }

    /// The attributes of a `<rect>`.
    pub fn attributes(self) -> String {
        let [x, y, width, height] = [self.low().x, self.low().y, self.size.x, self.size.y].map(tenths);
        format!(r#"x="{x}" y="{y}" width="{width}" height="{height}""#)
    }
}
