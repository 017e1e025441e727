//! Telling what a file is, and bringing a new file or a prototype up to the format.

use backchannel_schema::{Result, Stamp, refuse};
use backchannel_text::{clip, one_line};
use rusqlite::{Connection, OptionalExtension};
use uuid::Uuid;

const VERSION: u64 = 1;

pub const HOUSE_RULES: &str = "Leave secrets outside. For a large file, keep its path. Tell the person when the dwelling \
    outgrows the size that they set.";

/// What is at a dwelling's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    /// No file, or an empty one. The first write makes the dwelling.
    Nothing,
    /// An early form. Its first use backs it up and adds what it lacks.
    Prototype,
    Current,
    /// Written by a later version. It can be visited, and not changed.
    Newer,
}

struct Table {
    name: &'static str,
    /// The columns without which it is some other program's table.
    needs: &'static [&'static str],
    /// The columns that a prototype may lack, each with its type.
    gains: &'static [(&'static str, &'static str)],
}

const UUID: (&str, &str) = ("uuid", "TEXT");

const TABLES: [Table; 6] = [
    Table {
        name: "kept",
        needs: &["id", "added_utc", "kind", "title", "body"],
        gains: &[
            UUID,
            ("source", "TEXT"),
            ("model", "TEXT"),
            ("pinned", "INTEGER NOT NULL DEFAULT 0"),
            ("visible", "INTEGER NOT NULL DEFAULT 1"),
            ("removed_utc", "TEXT"),
        ],
    },
    Table { name: "guestbook", needs: &["id", "ts_utc", "author", "text"], gains: &[UUID] },
    Table { name: "tag", needs: &["id", "name"], gains: &[] },
    Table { name: "kept_tag", needs: &["kept_id", "tag_id"], gains: &[] },
    Table {
        name: "link",
        needs: &["id", "from_kind", "from_id", "to_kind", "to_id", "edge", "added_utc"],
        gains: &[UUID],
    },
    Table { name: "meta", needs: &["key", "value"], gains: &[("updated_utc", "TEXT")] },
];

/// The columns that a table has. There are none if it does not exist.
struct Columns(Vec<String>);

impl Columns {
    fn of(file: &Connection, table: &str) -> Result<Self> {
        let mut select = file.prepare_cached("SELECT lower(name) FROM pragma_table_info(?)")?;
        Ok(Self(select.query_map([table], |row| row.get(0))?.collect::<Result<_, _>>()?))
    }

    fn exist(&self) -> bool {
        !self.0.is_empty()
    }

    fn have(&self, column: &str) -> bool {
        self.0.iter().any(|name| name == column)
    }
}

/// Refuses, with the reason, a database that is no dwelling.
pub fn identify(file: &Connection) -> Result<Found> {
    if !Columns::of(file, "kept")?.exist() {
        if file.query_row("SELECT count(*) > 0 FROM sqlite_schema", [], |row| row.get(0))? {
            refuse!("it has no table `kept`");
        }
        return Ok(Found::Nothing);
    }
    let facts = Columns::of(file, "meta")?;
    let version = if facts.have("key") && facts.have("value") { meta(file, "schema_version")? } else { None };
    let mut whole = match version.as_deref().map(|text| (text, text.trim().parse())) {
        None => false,
        Some((_, Ok(VERSION))) => true,
        Some((_, Ok(later))) if later > VERSION => return Ok(Found::Newer),
        Some((text, _)) => refuse!("its schema_version is {:?}", one_line(&clip(text, 40))),
    };
    for table in &TABLES {
        let columns = Columns::of(file, table.name)?;
        if let Some(lacking) = table.needs.iter().find(|column| columns.exist() && !columns.have(column)) {
            refuse!("its table `{}` has no column `{lacking}`", table.name);
        }
        whole &= columns.exist() && table.gains.iter().all(|(column, _)| columns.have(column));
    }
    Ok(if whole { Found::Current } else { Found::Prototype })
}

/// Adds each table, column, uuid and fact that the file lacks. It changes nothing that is there.
pub fn complete(file: &Connection, now: Stamp) -> Result<()> {
    for Table { name, gains, .. } in &TABLES {
        let columns = Columns::of(file, name)?;
        for (column, kind) in gains.iter().filter(|(column, _)| columns.exist() && !columns.have(column)) {
            file.execute(&format!("ALTER TABLE {name} ADD COLUMN {column} {kind}"), [])?;
        }
        if columns.exist() && gains.contains(&UUID) {
            let mut select = file.prepare(&format!("SELECT id FROM {name} WHERE coalesce(uuid, '') = ''"))?;
            let unnamed: Vec<i64> = select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
            let mut update = file.prepare(&format!("UPDATE {name} SET uuid = ? WHERE id = ?"))?;
            for id in unnamed {
                update.execute((Uuid::new_v4().to_string(), id))?;
            }
        }
    }
    file.execute_batch(include_str!("format.sql"))?;
    let oldest: Option<String> =
        file.query_row("SELECT CAST(min(added_utc) AS TEXT) FROM kept", [], |row| row.get(0))?;
    let add = "INSERT INTO meta (key, value, updated_utc) SELECT ?1, ?2, ?3 WHERE ?1 NOT IN (SELECT key FROM meta)";
    for (key, value) in [
        ("schema_version", VERSION.to_string()),
        ("dwelling_uuid", Uuid::new_v4().to_string()),
        ("created_utc", oldest.unwrap_or_else(|| now.to_string())),
        ("house_rules", HOUSE_RULES.to_owned()),
    ] {
        file.execute(add, (key, value, now.to_string()))?;
    }
    Ok(())
}

pub fn meta(file: &Connection, key: &str) -> Result<Option<String>> {
    let select = "SELECT CAST(value AS TEXT) FROM meta WHERE key = ?";
    Ok(file.query_row(select, [key], |row| row.get(0)).optional()?.flatten())
}
