//! Numbers as a reader wants them.

/// With its thousands grouped, and four digits or all of its whole part.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        ..1e-6 => format!("{value:.2e}").replace('-', "−"),
        size => grouped(&decimal(value, (3.0 - size.log10().floor()).max(0.0) as usize)),
    }
}

/// To at most this many places.
pub fn decimal(value: f64, places: usize) -> String {
    let text = format!("{value:.places$}");
    match if places > 0 { text.trim_end_matches('0').trim_end_matches('.') } else { &text } {
        "-0" => "0".into(),
        text => text.replace('-', "−"),
    }
}

pub fn grouped(number: &str) -> String {
    let mut text = number.to_owned();
    let first_digit = text.find(|c: char| c.is_ascii_digit()).unwrap_or_default();
    for at in (first_digit + 1..=text.find('.').unwrap_or(text.len())).rev().step_by(3).skip(1) {
        text.insert(at, ',');
    }
    text
}

pub fn amount(value: f64, unit: &str) -> String {
    match unit {
        "$" | "€" | "£" | "¥" => {
            let places = if value.fract() == 0.0 { 0 } else { 2 };
            let size =
                if value.abs() < 0.1 { figure(value.abs()) } else { grouped(&format!("{:.places$}", value.abs())) };
            format!("{}{unit}{size}", if value < 0.0 { "−" } else { "" })
        }
        "" | "%" | "°" | "×" => format!("{}{unit}", figure(value)),
        _ => format!("{}\u{a0}{unit}", figure(value)),
    }
}

/// With its sign, as for a change.
pub fn change(value: f64, unit: &str) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, amount(value, unit))
}

/// A share, which reads as 0% or 100% only if it is exactly that.
pub fn percent(part: f64, whole: f64) -> String {
    match part / whole * 100.0 {
        _ if whole == 0.0 => "–".into(),
        share if share > 0.0 && share < 1.0 => "<1%".into(),
        share if share > 99.0 && share < 100.0 => ">99%".into(),
        share => format!("{}%", figure(share.round())),
    }
}
