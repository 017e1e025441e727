//! The messagebox and held notes: what an agent writes now, to be read later or by someone else.
//!
//! [`messages`] posts a [`messages::Message`] to one of four audiences and reads history back. [`receipts`] says what is
//! unread for a reader, and collects it so that nothing is delivered twice. A held note, in [`notes`], is a message to the
//! person with a ladder of its own: [`notes::offers`] is the only way up it, and needs a turn that the hook saw a person
//! begin. [`wording`] is what the hook says of all this, and `tools` is the MCP face.

pub mod messages;
pub mod notes;
pub mod receipts;
mod tools;
pub mod wording;

use backchannel_schema::config::Key;
use backchannel_schema::{Config, Result, Stamp, keys, refuse, retention};
use backchannel_serve::Server;

const SKILL: &str = "messagebox";

/// A message takes its receipts and its note with it.
const EXPIRED: &[&str] = &[
    "DELETE FROM messages WHERE id IN (SELECT id FROM messages WHERE ts_ms < ?1 LIMIT ?2)",
    "DELETE FROM bookmarks WHERE (reader, shelf) IN (SELECT reader, shelf FROM bookmarks
        WHERE NOT EXISTS (SELECT 1 FROM messages WHERE id = message_id AND ts_ms >= ?1) LIMIT ?2)",
];

pub fn server() -> Server {
    Server::new("backchannel-messages", tools::all())
        .instructions(instructions)
        .skills(&[SKILL])
        .documents(backchannel_conventions::skill(SKILL))
        .on_start(|context| retention::prune(&context.ledger, EXPIRED, Stamp::now()))
}

fn instructions(config: &Config) -> String {
    match config.flag(&keys::MESSAGES) {
        true => {
            "`post_message` keeps a note to yourself across compaction, or writes to sibling agents or to the person. \
                 When told of unread mail, call `read_messages`."
                .into()
        }
        false => String::new(),
    }
}

/// Refuses unless `switch`, which is `messages.enabled` or `mailbox.enabled`, is on.
pub fn require(config: &Config, switch: &Key) -> Result<()> {
    if !config.flag(switch) {
        let (what, name) = (switch.meaning, switch.name);
        refuse!("{what}: switched off (disabled). The person can turn it on with `backchannel config set {name} true`");
    }
    Ok(())
}

/// Some rows of a longer list.
#[derive(Debug)]
pub struct Page<Row> {
    pub rows: Vec<Row>,
    pub more: bool,
}

impl<Row> Default for Page<Row> {
    fn default() -> Self {
        Self { rows: Vec::new(), more: false }
    }
}

impl<Row> Page<Row> {
    /// Takes up to `limit` rows, and stops at the first that `fits` turns down.
    fn fill(
        rows: impl Iterator<Item = rusqlite::Result<Row>>,
        limit: usize,
        mut fits: impl FnMut(&Row) -> bool,
    ) -> Result<Self> {
        let mut page = Self::default();
        for row in rows {
            let row = row?;
            page.more = page.rows.len() == limit || !fits(&row);
            if page.more {
                break;
            }
            page.rows.push(row);
        }
        Ok(page)
    }
}
