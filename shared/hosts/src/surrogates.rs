//! JavaScript cuts strings in the middle of an emoji, and writes the half that is left as an escape. JSON allows that,
//! and Rust's strings do not.

use std::borrow::Cow;

/// `json` with U+FFFD for each such half.
pub fn mended(json: &[u8]) -> Cow<'_, [u8]> {
    if [b"\\ud", b"\\uD"].iter().all(|start| memchr::memmem::find(json, *start).is_none()) {
        return json.into();
    }
    let unit = |at: usize| {
        let digits = json.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let (mut mended, mut at) = (Cow::Borrowed(json), 0);
    while let Some(escape) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)).map(|offset| at + offset) {
        at = escape + 2;
        match (unit(escape), unit(escape + 6)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => at = escape + 12,
            (Some(0xd800..0xe000), _) => mended.to_mut()[at..at + 4].copy_from_slice(b"fffd"),
            _ => {}
        }
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_half_without_its_other_is_replaced() {
        let read = |json: &str| serde_json::from_slice::<String>(&mended(json.as_bytes()));
        assert_eq!(
            read(r#""\ud83d\ude42 \\ud83d \ude42\ud83d\ud83d\ude42\uD83D""#).unwrap(),
            "🙂 \\ud83d \u{fffd}\u{fffd}🙂\u{fffd}"
        );
        assert!(read(r#""\ud83d\"#).is_err());
    }
}
