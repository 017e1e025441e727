//! The shapes that cards share. A value of one of these types is already within its limits.

use std::fmt;
use std::ops::Deref;

use backchannel_text::{clip, exceeds, one_line};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::Fault;

/// One for each colour.
pub const MOST_SERIES: usize = 8;
const LONGEST_LABEL: usize = 300;
/// Whole numbers are exact up to here, and no sum or square of such numbers overflows.
const LARGEST: f64 = 1e15;

/// Returns a [`Fault`] unless the condition holds.
macro_rules! require {
    ($holds:expr, $($fault:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($fault)+));
        }
    };
}
pub(crate) use require;

pub fn parse<T: DeserializeOwned>(data: &Value) -> Result<T, Fault> {
    serde_path_to_error::deserialize(data).map_err(|error| {
        let place = format!("data.{}", error.path());
        let told = error.inner().to_string().replace("a sequence", "an array").replace("f64", "a number");
        let told =
            told.split_once("expected struct").map_or(told.clone(), |(found, _)| format!("{found}expected an object"));
        format!("`{}`: {}", clip(place.trim_end_matches('.'), 100), one_line(&clip(&told, 300)))
    })
}

#[derive(Clone, Copy)]
pub struct Number(pub f64);

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match f64::deserialize(from)? {
            // A difference between smaller numbers could not be divided by.
            number if number.abs() < 1e-100 => Ok(Self(0.0)),
            number if number.abs() <= LARGEST => Ok(Self(number)),
            _ => Err(D::Error::custom("too large; give a number between -1e15 and 1e15")),
        }
    }
}

/// One line of text. A number will do, as for a year.
#[derive(Clone, Default, PartialEq)]
pub struct Label(String);

impl<'de> Deserialize<'de> for Label {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Value::deserialize(from)? {
            Value::String(text) if !exceeds(&text, LONGEST_LABEL) => Ok(Self(one_line(&text))),
            short @ (Value::Number(_) | Value::Bool(_)) => Ok(Self(short.to_string())),
            Value::Null => Ok(Self::default()),
            _ => Err(D::Error::custom(format!("expected a text of at most {LONGEST_LABEL} characters"))),
        }
    }
}

impl Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Label {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self)
    }
}

/// From 1 to `MOST` of something.
pub struct List<T, const MOST: usize>(pub Vec<T>);

impl<'de, T: Deserialize<'de>, const MOST: usize> Deserialize<'de> for List<T, MOST> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match Vec::deserialize(from)? {
            all if (1..=MOST).contains(&all.len()) => Ok(Self(all)),
            all => Err(D::Error::custom(format!("has {} entries; give 1 to {MOST}", all.len()))),
        }
    }
}

impl<T, const MOST: usize> Deref for List<T, MOST> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

#[derive(Deserialize)]
pub struct Item {
    pub label: Label,
    pub value: Number,
}

#[derive(Deserialize)]
pub struct Items<const MOST: usize = 100> {
    pub items: List<Item, MOST>,
    #[serde(default)]
    pub unit: Label,
}

impl<const MOST: usize> Items<MOST> {
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.items.iter().map(|item| item.value.0)
    }

    /// The sum, for items that are parts of it.
    pub fn total(&self) -> Result<f64, Fault> {
        if let Some(at) = self.values().position(|value| value < 0.0) {
            return Err(format!("`data.items[{at}].value` is negative; this type takes 0 or more"));
        }
        let total: f64 = self.values().sum();
        require!(total > 0.0, "`data.items`: every value is 0; give at least one above it");
        Ok(total)
    }
}

#[derive(Deserialize)]
pub struct Series<T> {
    #[serde(default)]
    pub name: Label,
    pub values: List<T, 20_000>,
}

/// Raw observations.
#[derive(Deserialize)]
pub struct Samples<const MOST: usize = 16> {
    pub series: List<Series<Number>, MOST>,
    #[serde(default)]
    pub unit: Label,
}

impl<const MOST: usize> Samples<MOST> {
    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.series.iter().flat_map(|series| series.values.iter().map(|value| value.0))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.series.iter().map(|series| &*series.name)
    }
}

/// A value for each series and label.
#[derive(Deserialize)]
pub struct Grid<const LABELS: usize = 1000, const SERIES: usize = MOST_SERIES> {
    pub labels: List<Label, LABELS>,
    series: List<Series<Option<Number>>, SERIES>,
    #[serde(default)]
    pub unit: Label,
}

impl<const LABELS: usize, const SERIES: usize> Grid<LABELS, SERIES> {
    pub fn names(&self) -> Vec<&str> {
        self.series.iter().map(|series| &*series.name).collect()
    }

    /// Each series' values, of which some may be missing.
    pub fn sparse(&self) -> Result<Vec<Vec<Option<f64>>>, Fault> {
        self.rows("", Some)
    }

    pub fn full(&self) -> Result<Vec<Vec<f64>>, Fault> {
        self.rows("a number", |value| value)
    }

    /// For values that are stacked or measured from a centre.
    pub fn amounts(&self) -> Result<Vec<Vec<f64>>, Fault> {
        self.rows("a number, 0 or more", |value| value.filter(|value| *value >= 0.0))
    }

    fn rows<T>(&self, wanted: &str, accept: fn(Option<f64>) -> Option<T>) -> Result<Vec<Vec<T>>, Fault> {
        let row = |(at, series): (usize, &Series<Option<Number>>)| {
            let (has, needs) = (series.values.len(), self.labels.len());
            require!(has == needs, "`data.series[{at}].values` has {has} entries; give {needs}, one for each label");
            let values = series.values.iter().map(|value| accept(value.map(|value| value.0))).enumerate();
            values
                .map(|(n, value)| value.ok_or_else(|| format!("`data.series[{at}].values[{n}]`: give {wanted}")))
                .collect()
        };
        self.series.iter().enumerate().map(row).collect()
    }
}

/// The least and the greatest.
pub fn extent(values: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let widen = |(low, high): (f64, f64), (least, most): (f64, f64)| (low.min(least), high.max(most));
    values.into_iter().map(|value| (value, value)).reduce(widen).unwrap_or_default()
}

/// Where `name` stands in `names`, which it joins if it is new.
pub fn enrol<'a>(names: &mut Vec<&'a str>, name: &'a str) -> usize {
    names.iter().position(|known| *known == name).unwrap_or_else(|| {
        names.push(name);
        names.len() - 1
    })
}
