//! Keeping replies compact, and within what a host shows whole.

use serde::Serialize;
use serde_json::Value;

use crate::reading::ROOM;

/// As many of `items` as fit one reply, and how many were left out, if any.
pub fn fitting<T: Serialize>(mut items: Vec<T>) -> (Vec<T>, Option<usize>) {
    let mut bytes = 0;
    let fit = items.iter().take_while(|item| {
        bytes += serde_json::to_string(item).map_or(0, |text| text.len()) + 1;
        bytes < ROOM
    });
    let fit = fit.count();
    let omitted = items.len() - fit;
    items.truncate(fit);
    (items, (omitted > 0).then_some(omitted))
}

/// The object without its null fields.
pub fn reply(mut object: Value) -> String {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object.to_string()
}
