//! Moments: how they are stored, read from people and models, and shown.

use std::fmt;

use chrono::{
    DateTime, FixedOffset, Local, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, TimeDelta, TimeZone, Utc,
};
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};

use crate::{Result, refuse};

/// A moment, to the millisecond. Stored as an integer, and printed like `2027-01-02T03:04:05.678Z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stamp(pub i64);

impl Stamp {
    pub fn now() -> Self {
        Utc::now().into()
    }

    pub fn utc(self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.0).unwrap_or_default()
    }

    pub fn local(self) -> DateTime<Local> {
        self.utc().into()
    }

    pub fn plus(self, delta: TimeDelta) -> Self {
        Self(self.0.saturating_add(delta.num_milliseconds()))
    }

    pub fn days_before(self, days: i64) -> Self {
        Self(self.0.saturating_sub(days.saturating_mul(86_400_000)))
    }

    pub fn utc_offset_minutes(self) -> i32 {
        self.local().offset().local_minus_utc() / 60
    }

    /// The moment as a clock showed it that was this many minutes east of UTC.
    pub fn at_offset(self, minutes: i32) -> DateTime<FixedOffset> {
        let offset = FixedOffset::east_opt(minutes.saturating_mul(60));
        offset.map_or(self.utc().fixed_offset(), |offset| self.utc().with_timezone(&offset))
    }

    /// The local time of day, like `3:07 pm CET`.
    pub fn clock(self) -> String {
        let local = self.local();
        // chrono knows the offset but not the zone's name.
        let zone = match std::env::var("TZ") {
            Ok(name) => tz::TimeZone::from_posix_tz(&name),
            Err(_) => tz::TimeZone::local(),
        };
        let kind = zone.as_ref().ok().and_then(|zone| zone.find_local_time_type(local.timestamp()).ok());
        match kind {
            Some(kind) => format!("{} {}", local.format("%-I:%M %P"), kind.time_zone_designation()),
            None => local.format("%-I:%M %P UTC%:z").to_string(),
        }
    }

    /// Reads an ISO 8601 date or time in any usual spelling. With no offset it is local; a date is its first moment.
    pub fn parse(argument: &str, text: &str) -> Result<Self> {
        match parse_in(&Local, text) {
            Some(stamp) => Ok(stamp),
            None => refuse!(
                "`{argument}`: {:?} is not a time; write it like 2027-01-31, 2027-01-31T09:30 (local) or 2027-01-31T09:30:00Z",
                backchannel_text::clip(text, 40)
            ),
        }
    }

    /// Reads the start of a period: what [`Stamp::parse`] takes, `today`, `yesterday`, or an age like `90m` or `2w`.
    pub fn parse_since(argument: &str, text: &str, now: Stamp) -> Result<Self> {
        match (day(text, now), age(text)) {
            (Some(day), _) => Self::parse(argument, &day.to_string()),
            (_, Some(age)) => Ok(now.plus(-age)),
            _ => Self::parse(argument, text),
        }
    }

    /// Reads the last moment of a period. A day counts whole.
    pub fn parse_until(argument: &str, text: &str, now: Stamp) -> Result<Self> {
        match day(text, now).and_then(|day| day.succ_opt()) {
            Some(next) => Self::parse(argument, &next.to_string()).map(|stamp| Self(stamp.0 - 1)),
            None => Self::parse_since(argument, text, now),
        }
    }
}

/// Reads a date written year first.
pub fn parse_date(text: &str) -> Option<NaiveDate> {
    let text = text.trim();
    let year_first = text.bytes().take(4).filter(u8::is_ascii_digit).count() == 4;
    ["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"]
        .iter()
        .find_map(|form| NaiveDate::parse_from_str(text, form).ok())
        .filter(|_| year_first)
}

fn day(text: &str, now: Stamp) -> Option<NaiveDate> {
    match text.trim().to_ascii_lowercase().as_str() {
        "today" => Some(now.local().date_naive()),
        "yesterday" => now.local().date_naive().pred_opt(),
        other => parse_date(other),
    }
}

fn age(text: &str) -> Option<TimeDelta> {
    let units = [("ms", 1), ("s", 1000), ("m", 60_000), ("h", 3_600_000), ("d", 86_400_000), ("w", 604_800_000)];
    units.iter().find_map(|(unit, millis)| {
        TimeDelta::try_milliseconds(i64::from(text.trim().strip_suffix(unit)?.parse::<u32>().ok()?) * millis)
    })
}

fn parse_in(zone: &impl TimeZone, text: &str) -> Option<Stamp> {
    let text = Some(text.trim()).filter(|text| text.len() <= 64)?.to_ascii_uppercase().replace(',', ".");
    let (date, time) = text.split_once(['T', ' ']).unwrap_or((&text, "00:00"));
    let (time, offset) = time.split_at(time.find(['Z', 'U', 'G', '+', '-']).unwrap_or(time.len()));
    let time = time.trim();
    let time = if time.len() == 2 { format!("{time}:00") } else { time.to_owned() };
    let forms = ["%H:%M:%S%.f", "%H:%M", "%H%M%S%.f", "%H%M"];
    let naive =
        NaiveDateTime::new(parse_date(date)?, forms.iter().find_map(|f| NaiveTime::parse_from_str(&time, f).ok())?);
    let offset: FixedOffset = match offset {
        // A local time that the start of summer time skips means the hour after it.
        "" => {
            return [0, 1]
                .iter()
                .find_map(|h| Some(zone.from_local_datetime(&(naive + TimeDelta::hours(*h))).earliest()?.into()));
        }
        "Z" | "UTC" | "GMT" => FixedOffset::east_opt(0)?,
        hours if hours.len() == 3 => format!("{hours}:00").parse().ok()?,
        whole => whole.parse().ok()?,
    };
    Some(offset.from_local_datetime(&naive).single()?.into())
}

impl<Zone: TimeZone> From<DateTime<Zone>> for Stamp {
    fn from(moment: DateTime<Zone>) -> Self {
        Self(moment.timestamp_millis())
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.utc().to_rfc3339_opts(SecondsFormat::Millis, true))
    }
}

impl serde::Serialize for Stamp {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl ToSql for Stamp {
    fn to_sql(&self, assign: Assign) -> rusqlite::Result<()> {
        self.0.to_sql(assign)
    }
}

impl FromSql for Stamp {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        value.as_i64().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<String> {
        parse_in(&FixedOffset::east_opt(3600).unwrap(), text).map(|stamp| stamp.to_string())
    }

    #[test]
    fn the_usual_spellings_name_one_moment() {
        for text in [
            "2027-01-31T09:00:00Z",
            "2027-01-31t09:00:00.000z",
            "2027-01-31 09:00 UTC",
            "2027-01-31T10:00",
            "2027-01-31T10",
            " 2027/01/31 10:00:00 ",
            "2027-01-31T11:00+02:00",
            "2027-01-31T11:00:00+0200",
            "2027-01-31 04:00:00,0 -05",
            "20270131T090000Z",
        ] {
            assert_eq!(read(text).as_deref(), Some("2027-01-31T09:00:00.000Z"), "{text}");
        }
        assert_eq!(read("2027-01-31").as_deref(), Some("2027-01-30T23:00:00.000Z"));
    }

    #[test]
    fn an_ambiguous_or_impossible_date_is_not_guessed() {
        for text in ["01/02/2027", "01/02/27", "2027-02-30", "2027-01-31T25:00", "soon", "", "2027-01-31T10:00+99"] {
            assert_eq!(read(text), None, "{text}");
        }
    }

    #[test]
    fn a_period_ends_with_its_last_day_and_may_start_at_an_age() {
        let now = Stamp::parse("now", "2027-01-31T12:00").unwrap();
        assert_eq!(
            Stamp::parse_until("until", "today", now).unwrap(),
            Stamp::parse("", "2027-01-31T23:59:59.999").unwrap()
        );
        assert_eq!(Stamp::parse_since("since", "90m", now).unwrap(), Stamp(now.0 - 5_400_000));
    }
}
