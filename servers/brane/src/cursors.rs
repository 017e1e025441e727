//! What a read asks for: `after`, `before` and `tail`, each a number or a map from narratives to numbers.

use backchannel_schema::{Result, refuse};
use backchannel_text::clip;
use serde_json::Value;

use crate::Nid;

pub const SELF: &str = "self";
pub const MOST_NARRATIVES: usize = 100;

/// The stretch of one narrative to read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// As the caller spelled it, and as the reply will.
    pub key: String,
    pub nid: Nid,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Span {
    /// Whatever the reader has not been handed of its own narrative.
    Unread,
    Range(Range),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Range {
    pub after: i64,
    pub before: Option<i64>,
    /// Only the last so many of the range.
    pub tail: Option<usize>,
}

impl Cursor {
    pub fn after(nid: &Nid, after: i64) -> Self {
        Self { key: nid.to_string(), nid: nid.clone(), span: Span::Range(Range { after, ..Range::default() }) }
    }

    /// Whether `before` closes it, so that waiting could add nothing.
    pub fn is_closed(&self) -> bool {
        matches!(self.span, Span::Range(Range { before: Some(_), .. }))
    }
}

/// One argument: a bare number, or the entries of a map.
#[derive(Debug, Default)]
struct Bound {
    bare: Option<i64>,
    entries: Vec<(String, i64)>,
}

impl Bound {
    fn parse(argument: &str, value: &Value) -> Result<Self> {
        match value {
            Value::Null => Ok(Self::default()),
            Value::Object(map) if map.len() > MOST_NARRATIVES => {
                refuse!("`{argument}` names {} narratives; at most {MOST_NARRATIVES} are accepted", map.len())
            }
            Value::Object(map) => {
                let given = map.iter().filter(|(_, value)| !value.is_null());
                let entries = given.map(|(key, value)| Ok((key.clone(), number(argument, value)?)));
                Ok(Self { bare: None, entries: entries.collect::<Result<_>>()? })
            }
            // Some hosts pass a value of uncertain type as its JSON text.
            Value::String(text) if let Ok(map @ Value::Object(_)) = serde_json::from_str(text) => {
                Self::parse(argument, &map)
            }
            bare => Ok(Self { bare: Some(number(argument, bare)?), entries: Vec::new() }),
        }
    }

    fn of(&self, key: &str) -> Option<i64> {
        self.entries.iter().find(|(other, _)| other == key).map(|(_, number)| *number)
    }
}

fn number(argument: &str, value: &Value) -> Result<i64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    match number.filter(|number| number.fract() == 0.0) {
        Some(number) => Ok((number as i64).max(0)),
        None => refuse!(
            "`{argument}`: {} is not a whole number; give one like 42, or a map like {{\"self\": 42, \"claude-4c7289d1\": 7}}",
            clip(&value.to_string(), 40)
        ),
    }
}

/// The cursors of `reader`'s call. With none given, it reads what it has not been handed.
///
/// A bare `after` is the reader's own. A bare `tail` applies to each narrative named, and a bare `before` to the only
/// one named, or else to the reader's own.
pub fn parse(reader: &Nid, after: &Value, before: &Value, tail: &Value) -> Result<Vec<Cursor>> {
    let (mut after, mut before, tail) =
        (Bound::parse("after", after)?, Bound::parse("before", before)?, Bound::parse("tail", tail)?);
    after.entries.extend(after.bare.map(|seq| (SELF.to_owned(), seq)));
    let mut keys: Vec<String> = Vec::new();
    for (key, _) in [&after, &before, &tail].into_iter().flat_map(|bound| &bound.entries) {
        if !keys.contains(key) {
            keys.push(key.clone());
        }
    }
    if keys.len() > MOST_NARRATIVES {
        refuse!("`after`, `before` and `tail` name {} narratives; at most {MOST_NARRATIVES} are accepted", keys.len());
    }
    if keys.is_empty() && before.bare.is_none() && tail.bare.is_none() {
        return Ok(vec![Cursor { key: SELF.to_owned(), nid: reader.clone(), span: Span::Unread }]);
    }
    if keys.len() != 1 && (keys.is_empty() || before.bare.is_some()) && !keys.iter().any(|key| key == SELF) {
        keys.push(SELF.to_owned());
    }
    let sole = if let [only] = &keys[..] { only } else { SELF };
    before.entries.extend(before.bare.map(|seq| (sole.to_owned(), seq)));
    keys.into_iter()
        .map(|key| {
            let Some(nid) = (if key == SELF { Some(reader.clone()) } else { Nid::parse(&key) }) else {
                refuse!("cursor key {:?} is neither \"self\" nor an id like claude-4c7289d1", clip(&key, 70))
            };
            let tail = tail.of(&key).or(tail.bare).map(|count| usize::try_from(count).unwrap_or(usize::MAX));
            let range = Range { after: after.of(&key).unwrap_or(0), before: before.of(&key), tail };
            Ok(Cursor { key, nid, span: Span::Range(range) })
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(call: Value) -> Result<String> {
        let cursors = parse(&Nid::parse("me-1").unwrap(), &call["after"], &call["before"], &call["tail"])?;
        let describe = |cursor: &Cursor| match cursor.span {
            Span::Unread => "unread".to_owned(),
            Span::Range(Range { after, before, tail }) => format!("{} {after} {before:?} {tail:?}", cursor.key),
        };
        Ok(cursors.iter().map(describe).collect::<Vec<_>>().join(", "))
    }

    #[test]
    fn each_spelling_of_a_cursor_means_what_its_writer_meant() {
        for (call, meaning) in [
            (json!({}), "unread"),
            (json!({"after": {}, "tail": null}), "unread"),
            (json!({"after": "42"}), "self 42 None None"),
            (json!({"after": 42.0}), "self 42 None None"),
            (json!({"after": "{\"a-1\": \"3\"}"}), "a-1 3 None None"),
            (json!({"tail": 5, "before": 9}), "self 0 Some(9) Some(5)"),
            (json!({"tail": -1}), "self 0 None Some(0)"),
            (json!({"after": {"a-1": 0}, "tail": 30}), "a-1 0 None Some(30)"),
            (json!({"tail": {"a-1": 2}, "before": 9}), "a-1 0 Some(9) Some(2)"),
            (json!({"after": 1, "tail": {"a-1": 2}, "before": 9}), "self 1 Some(9) None, a-1 0 None Some(2)"),
        ] {
            assert_eq!(read(call.clone()).unwrap(), meaning, "{call}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for bad in
            [json!(true), json!([1]), json!(1.5), json!("soon"), json!("NaN"), json!({"self": {}}), json!({"../x": 1})]
        {
            assert!(read(json!({"after": bad})).is_err(), "{bad}");
        }
    }
}
