//! The times that a query speaks of, as in `the outage on 3 March` or `yesterday's deploy`.

use std::ops::Range;

use chrono::{DateTime, Datelike, Month, Months, NaiveDate, NaiveTime};

const DAY: i64 = 86_400_000;
/// How far back a date with no year is looked for.
const YEARS: i32 = 10;

/// Spans of Unix milliseconds. They are loose, since zones differ and people tell of a thing in the days after it.
pub(crate) fn named(words: &[String], now: i64) -> Vec<Range<i64>> {
    let this_year = DateTime::from_timestamp_millis(now).unwrap_or_default().year();
    let word = |at: usize| words.get(at).map_or("", String::as_str);
    let days_ago = |from: i64, to: i64| now - from * DAY..now - to * DAY + 1;
    let mut periods = Vec::new();
    for at in 0..words.len() {
        let (before, after) = (word(at.wrapping_sub(1)), word(at + 1));
        match (word(at), after) {
            ("today", _) => periods.push(days_ago(1, 0)),
            ("yesterday", _) => periods.push(days_ago(2, 0)),
            ("this", "week") => periods.push(days_ago(7, 0)),
            ("last", "week") => periods.push(days_ago(14, 1)),
            ("last", "month") => periods.push(days_ago(62, 1)),
            _ => {}
        }
        if let (Some(year), Ok(month), 2) = (year(word(at)), after.parse(), after.len()) {
            periods.extend(span(year, month, day(word(at + 2))));
        }
        if let Ok(month) = word(at).parse::<Month>() {
            let day = day(before).or(day(after));
            let year = year(after).or(day.and(year(word(at + 2))));
            // On their own, `may`, `march` and `dec` are other words.
            if day.is_some() || year.is_some() || matches!(before, "in" | "of" | "during" | "last" | "early" | "late") {
                let years = year.map_or(this_year - YEARS..=this_year, |year| year..=year);
                periods.extend(years.filter_map(|year| span(year, month.number_from_month(), day)));
            }
        }
    }
    periods.truncate(4 * YEARS as usize);
    periods
}

fn year(word: &str) -> Option<i32> {
    word.parse().ok().filter(|year| (1970..2200).contains(year))
}

fn day(word: &str) -> Option<u32> {
    let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending)).unwrap_or(word);
    digits.parse().ok().filter(|day| (1..=31).contains(day))
}

fn span(year: i32, month: u32, day: Option<u32>) -> Option<Range<i64>> {
    let first = NaiveDate::from_ymd_opt(year, month, day.unwrap_or(1))?;
    let end = if day.is_some() { first.succ_opt()? } else { first.checked_add_months(Months::new(1))? };
    let millis = |date: NaiveDate| date.and_time(NaiveTime::MIN).and_utc().timestamp_millis();
    Some(millis(first) - DAY..millis(end) + 7 * DAY)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::words::words;

    #[test]
    fn a_date_is_read_in_its_usual_spellings_and_other_words_are_not() {
        let third_of_march = 1_772_539_200_000; // 2026, at noon
        let covers =
            |text| named(&words(text), third_of_march + 99 * DAY).iter().any(|at| at.contains(&third_of_march));
        for text in ["on 3 March", "March 3rd, 2026", "2026-03-03", "in march", "Mar 2026"] {
            assert!(covers(text), "{text}");
        }
        for text in ["the long march", "March 2025", "20 March", "it may fail", "yesterday"] {
            assert!(!covers(text), "{text}");
        }
    }
}
