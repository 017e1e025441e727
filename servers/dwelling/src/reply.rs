//! Fitting a visit into one reply, however long the things kept are.

use backchannel_schema::{Result, refuse};
use backchannel_serve::{REPLY_LIMIT, compact};
use serde_json::{Value, json};

use crate::rooms::{Thing, Visit};

/// The bytes of a body on one page. JSON may double them.
const PART: usize = 12_000;

pub fn overview(visit: &Visit) -> String {
    compact(&shortened(json!(visit), REPLY_LIMIT, "long texts end in …; visit with a `uuid` to read one whole"))
}

/// One thing, with one page of its long text.
pub fn close_up(mut thing: Thing, page: u32) -> Result<String> {
    let (field, text) = match &mut thing {
        Thing::Keep(keep) => ("body", std::mem::take(&mut keep.body)),
        Thing::Entry(entry) => ("text", std::mem::take(&mut entry.text)),
    };
    let (page, pages) = (page as usize, text.len().div_ceil(PART).max(1));
    if !(1..=pages).contains(&page) {
        refuse!("`page` must be from 1 to {pages}");
    }
    let [start, end] = [page - 1, page].map(|pages| text.floor_char_boundary(pages * PART));
    let part = json!(text[start..end]);
    let room = REPLY_LIMIT - part.to_string().len() - 50;
    let mut reply = shortened(json!(thing), room, "the texts that end in … are longer");
    reply[field] = part;
    if page < pages {
        reply["nextPage"] = json!(page + 1);
    }
    Ok(compact(&reply))
}

/// Cuts the longest texts first, until the whole is within `room` bytes.
fn shortened(mut reply: Value, room: usize, note: &str) -> Value {
    let mut limit = room;
    while limit > 0 && reply.to_string().len() >= room {
        limit = limit * 3 / 4;
        shorten(&mut reply, limit);
        reply["shortened"] = json!(note);
    }
    reply
}

fn shorten(value: &mut Value, limit: usize) {
    const UUID: usize = 36;
    match value {
        Value::String(text) if text.len() > limit + '…'.len_utf8() => {
            text.replace_range(text.floor_char_boundary(limit).., "…");
        }
        Value::Array(items) => items.iter_mut().for_each(|item| shorten(item, limit)),
        Value::Object(fields) => {
            for (name, field) in fields {
                if let Some(tags) = field.as_array_mut().filter(|tags| name == "tags" && tags.len() > limit / 8 + 1) {
                    tags.splice(limit / 8.., [json!("…")]);
                }
                let identifies = name == "uuid" || name.ends_with("_utc") || name.ends_with("_kind");
                shorten(field, if identifies { limit.max(UUID) } else { limit });
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::rooms::{Keep, PAGE};

    const UUID: &str = "00000000-0000-4000-8000-000000000000";

    fn keep(text: &str, tags: usize) -> Keep {
        let text = || text.to_owned();
        Keep {
            id: 1,
            uuid: UUID.into(),
            added_utc: "2027-01-02T03:04:05.678Z".into(),
            kind: text(),
            title: text(),
            body: text(),
            source: Some(text()),
            model: Some(text()),
            pinned: false,
            tags: (0..tags).map(|tag| tag.to_string()).collect(),
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

        #[test]
        fn a_full_visit_fits_and_keeps_each_uuid(unit in "[a\"\né🙂]{1,3}", times in 0..300usize, tags in 0..99usize) {
            let keeps = || (0..PAGE).map(|_| keep(&unit.repeat(times), tags)).collect();
            let reply = overview(&Visit { pinned: keeps(), recent: keeps(), ..Visit::default() });
            prop_assert!(reply.len() < REPLY_LIMIT);
            prop_assert_eq!(reply.matches(UUID).count(), 2 * PAGE);
        }

        #[test]
        fn the_pages_of_a_body_fit_and_add_up_to_it(unit in "[a\"\né🙂]{1,3}", times in 0..9000usize) {
            let (body, mut read, mut page) = (unit.repeat(times), String::new(), Some(1));
            while let Some(number) = page {
                let reply = close_up(Thing::Keep(keep(&body, 3)), number as u32).unwrap();
                prop_assert!(reply.len() < REPLY_LIMIT);
                let reply: Value = serde_json::from_str(&reply).unwrap();
                read += reply["body"].as_str().unwrap();
                page = reply["nextPage"].as_u64();
            }
            prop_assert_eq!(read, body);
        }
    }
}
