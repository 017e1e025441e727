//! Where things are in the console.

use std::fmt::Display;

use serde::Serialize;

use crate::access::{Access, segment};
use crate::widgets::base_name;

/// `path` with the fields of `query` that are set.
pub fn with_query(path: &str, query: impl Serialize) -> String {
    match serde_urlencoded::to_string(query).unwrap_or_default() {
        query if query.is_empty() => path.to_owned(),
        query => format!("{path}?{query}"),
    }
}

/// A narrative's latest events, or those around one.
pub fn chat(nid: impl Display, seq: Option<i64>) -> String {
    with_query(&format!("/n/{}", segment(&nid.to_string())), [("at", seq)])
}

/// A file or folder of a narrative's fold.
pub fn file(nid: impl Display, path: &str) -> String {
    format!("{}/files{}", chat(nid, None), segments(path))
}

/// The bytes of such a file, for a picture or a download.
pub fn raw_file(access: &Access, nid: impl Display, path: &str) -> String {
    access.pass("file", &format!("{nid}/{path}")) + &segment(base_name(path))
}

pub fn wiki(source: &str, slug: &str) -> String {
    format!("/wiki/{}{}", segment(source), segments(slug))
}

pub fn protocol(name: &str) -> String {
    format!("/protocols/{}", segment(name))
}

pub fn entry(id: i64) -> String {
    format!("/ledger/entry/{id}")
}

fn segments(path: &str) -> String {
    path.split('/').filter(|name| !name.is_empty()).map(|name| format!("/{}", segment(name))).collect()
}
