//! Every place at which one word occurs, in a single row.
//!
//! A row for each occurrence costs three times what FTS5 spends on finding it, and a common word has hundreds of
//! thousands. So they are gathered by a function of FTS5's extension interface (sqlite.org/fts5.html, section 7).

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use backchannel_schema::Result;
use rusqlite::Connection;
use rusqlite::ffi::{self, Fts5Context, Fts5ExtensionApi, Fts5PhraseIter, sqlite3_context, sqlite3_value};

/// Calls `visit` with the document and position of each occurrence of `word`, in order, but for the first `skipped`.
pub fn each(db: &Connection, word: &str, skipped: usize, mut visit: impl FnMut(u32, u32)) -> Result<()> {
    if !db.prepare_cached("SELECT 1 FROM pragma_function_list WHERE name = 'places'")?.exists([])? {
        register(db)?;
    }
    let mut select = db.prepare_cached("SELECT places(words) FROM words WHERE words MATCH ? LIMIT 1")?;
    // Words hold no quotation marks.
    if let Some(row) = select.query([format!("\"{word}\"")])?.next()? {
        let numbers = row.get_ref(0)?.as_bytes().map_err(rusqlite::Error::from)?.as_chunks::<4>().0;
        for [document, position] in numbers.as_chunks::<2>().0.iter().skip(skipped) {
            visit(u32::from_ne_bytes(*document), u32::from_ne_bytes(*position));
        }
    }
    Ok(())
}

fn register(db: &Connection) -> Result<()> {
    let mut api: *mut ffi::fts5_api = null_mut();
    db.query_row("SELECT fts5(?)", [((&raw mut api).cast::<c_void>(), c"fts5_api_ptr")], |_| Ok(()))?;
    // SAFETY: that query has pointed `api` at the connection's own table of functions, which lives as long as it does.
    let created = unsafe {
        let create = api.as_ref().and_then(|api| api.xCreateFunction);
        create.map_or(ffi::SQLITE_MISUSE, |create| create(api, c"places".as_ptr(), null_mut(), Some(places), None))
    };
    match created {
        ffi::SQLITE_OK => Ok(()),
        code => Err(rusqlite::Error::SqliteFailure(ffi::Error::new(code), None).into()),
    }
}

/// The SQL function. It gives pairs of numbers for the query's first phrase in all rows, whichever row it is asked of.
unsafe extern "C" fn places(
    api: *const Fts5ExtensionApi,
    query: *mut Fts5Context,
    result: *mut sqlite3_context,
    _: c_int,
    _: *mut *mut sqlite3_value,
) {
    let mut found: Vec<[u32; 2]> = Vec::new();
    // SAFETY: FTS5's arguments are valid during the call. `found` outlives the calls of `add_row`, and SQLite copies it.
    unsafe {
        let walk = (*api).xQueryPhrase;
        match walk.map_or(ffi::SQLITE_MISUSE, |walk| walk(query, 0, (&raw mut found).cast(), Some(add_row))) {
            ffi::SQLITE_OK => {
                let bytes = size_of_val(&*found) as u64;
                ffi::sqlite3_result_blob64(result, found.as_ptr().cast(), bytes, ffi::SQLITE_TRANSIENT());
            }
            code => ffi::sqlite3_result_error_code(result, code),
        }
    }
}

unsafe extern "C" fn add_row(api: *const Fts5ExtensionApi, row: *mut Fts5Context, found: *mut c_void) -> c_int {
    // SAFETY: as in `places`, whose vector `found` is. Nothing else refers to it meanwhile.
    unsafe {
        let Fts5ExtensionApi { xRowid: Some(rowid), xPhraseFirst: Some(first), xPhraseNext: Some(next), .. } = *api
        else {
            return ffi::SQLITE_MISUSE;
        };
        let (found, document) = (&mut *found.cast::<Vec<[u32; 2]>>(), rowid(row) as u32);
        let (mut cursor, mut column, mut position) = (Fts5PhraseIter { a: null_mut(), b: null_mut() }, 0, 0);
        let code = first(row, 0, &mut cursor, &mut column, &mut position);
        while code == ffi::SQLITE_OK && column >= 0 {
            found.push([document, position as u32]);
            next(row, &mut cursor, &mut column, &mut position);
        }
        code
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_places_are_those_that_the_vocabulary_table_lists() {
        let db = Connection::open_in_memory().unwrap();
        db.execute_batch(backchannel_schema::databases::SEARCH.migrations[0]).unwrap();
        db.execute_batch(
            "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 900)
             INSERT INTO words (rowid, text) SELECT i, iif(i % 3, 'é ', 'éa b ') || iif(i % 5, 'c ', 'é b é ') FROM n;
             DELETE FROM words WHERE rowid % 7 = 0",
        )
        .unwrap();
        for (word, count) in [("é", 824), ("éa", 258), ("absent", 0)] {
            let mut listing = db.prepare("SELECT doc, offset FROM occurrences WHERE term = ?").unwrap();
            let listed: Vec<(u32, u32)> = listing.query_map([word], |row| row.try_into()).unwrap().flatten().collect();
            let mut found = Vec::new();
            each(&db, word, 2, |document, position| found.push((document, position))).unwrap();
            assert_eq!((listed.len(), &*found), (count, listed.get(2..).unwrap_or_default()), "{word}");
        }
    }
}
