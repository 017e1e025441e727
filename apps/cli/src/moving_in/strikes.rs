//! The audio log.

use backchannel_claudio_server::log::{Kind, Outcome};
use backchannel_schema::Result;
use rusqlite::Connection;

use super::intake::{Columns, Count, insert};
use super::source::Source;

pub fn bring(source: &Source, audio: &Connection) -> Result<Count> {
    let mut count = Count::of("sounds");
    source.each("strikes", |old| {
        let at = old.time("struck_utc")?;
        let columns: &Columns = &[
            ("uuid", &old.required("uuid")?),
            ("ts_ms", &at),
            ("kind", &old.required_word("kind", Kind::WORDS)?),
            ("leitmotif", &old.text("leitmotif")),
            ("requested_volume", &old.count("requested_volume")),
            ("played_volume", &old.count("played_volume").unwrap_or(0)),
            ("ceiling", &old.count("ceiling").unwrap_or(0)),
            ("duration_ms", &old.count("duration_ms")),
            ("outcome", &old.required_word("outcome", Outcome::WORDS)?),
            ("detail", &old.text("detail")),
            ("text", &old.text("text")),
            ("plugin_version", &old.text("plugin_version").unwrap_or_default()),
        ];
        count.note(insert(audio, "strikes", columns)?.is_some(), Some(at));
        Ok(())
    })?;
    Ok(count)
}
