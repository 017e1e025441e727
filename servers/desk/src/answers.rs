//! Who asked, what the person said, and which answers have yet to reach their agents.

use backchannel_hosts::{Caller, NO_SESSION, Process};
use backchannel_schema::{Config, Problems, Result, Stamp, keys, vocabulary};
use backchannel_text::{clip, one_line, plain};
use rusqlite::{Connection, OptionalExtension, params};
use serde_json::json;

use crate::inbox::Row;

pub const LONGEST_ANSWER: usize = 2000;

pub(crate) const EXPIRED: &[&str] = &[
    "DELETE FROM desk_answers WHERE id IN (SELECT id FROM desk_answers WHERE ts_ms < ?1 LIMIT ?2)",
    "DELETE FROM desk_askers WHERE wording IN (SELECT wording FROM desk_askers WHERE ts_ms < ?1 LIMIT ?2)",
];

pub struct Asker {
    pub host: Option<String>,
    pub session: String,
    /// The host's process, kept only for a client that names no session.
    pub process: Option<Process>,
    pub project: Option<String>,
}

impl Asker {
    pub(crate) fn of(caller: &Caller, config: &Config) -> Self {
        Self {
            host: caller.host.clone(),
            session: caller.session().into(),
            process: caller.process.filter(|_| caller.session() == NO_SESSION),
            project: config.flag(&keys::STORE_CWD).then(|| caller.project.name()),
        }
    }

    pub fn has_session(&self) -> bool {
        self.session != NO_SESSION
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        (&self.session, self.process) == (&other.session, other.process)
    }

    pub(crate) fn record(&self, db: &Connection, wording: &str, now: Stamp) -> Result<()> {
        let (pid, started) = self.process.map(Process::key).unzip();
        let row = params![wording, now, self.host, self.session, pid, started, self.project];
        db.execute("INSERT INTO desk_askers VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
        Ok(())
    }
}

pub(crate) fn asker(db: &Connection, wording: &str) -> Result<Option<Asker>> {
    let mut select =
        db.prepare_cached("SELECT host, session, pid, started, project FROM desk_askers WHERE wording = ?")?;
    let asker = select.query_row([wording], |row| {
        let (host, session, pid, started, project): (_, _, Option<u32>, Option<i64>, _) = row.try_into()?;
        Ok(Asker { host, session, process: pid.zip(started).map(Process::from), project })
    });
    Ok(asker.optional()?)
}

vocabulary! {
    Verdict {
        Answered = "answered",
        /// A task is to be done next.
        Next = "next",
        /// A task is to be handed to other agents.
        Agents = "agents",
        Dismissed = "dismissed",
    }
}

pub struct Answer {
    pub at: Stamp,
    pub question_id: String,
    /// As the person saw it.
    pub question: String,
    pub verdict: Verdict,
    pub text: Option<String>,
}

const COLUMNS: &str = "ts_ms, question_id, question, verdict, text";

impl Answer {
    pub(crate) fn check(row: &Row, verdict: Verdict, text: Option<&str>, at: Stamp) -> Result<Self> {
        let text = (verdict == Verdict::Answered).then(|| text.unwrap_or_default());
        let mut problems = Problems::default();
        text.inspect(|text| problems.check_text("answer", text, LONGEST_ANSWER));
        problems
            .add_if(matches!(verdict, Verdict::Next | Verdict::Agents) && !row.is_task, "Only a task can be queued.");
        problems.into_result()?;
        let text = text.map(|text| plain(text).trim().to_owned());
        Ok(Self { at, question_id: row.id.clone(), question: row.text.clone(), verdict, text })
    }

    fn read(row: &rusqlite::Row) -> rusqlite::Result<Self> {
        Ok(Self {
            at: row.get(0)?,
            question_id: row.get(1)?,
            question: row.get(2)?,
            verdict: row.get(3)?,
            text: row.get(4)?,
        })
    }

    /// `signal` is the narrative and seq of the event that carries it to `listen`.
    pub(crate) fn record(&self, db: &Connection, to: &Row, signal: Option<(String, i64)>) -> Result<()> {
        let insert = format!("INSERT INTO desk_answers (wording, {COLUMNS}) VALUES (?, ?, ?, ?, ?, ?)");
        db.execute(&insert, params![to.wording, self.at, self.question_id, self.question, self.verdict, self.text])?;
        if let Some(asker) = to.asker.as_ref().filter(|asker| asker.has_session()) {
            let (narrative, seq) = signal.unzip();
            let row = params![asker.session, db.last_insert_rowid(), narrative, seq];
            db.execute("INSERT INTO desk_outbox VALUES (?, ?, ?, ?)", row)?;
        }
        Ok(())
    }

    /// What the agent is told. The question is an agent's words, so it is quoted apart from the person's.
    pub fn wording(&self) -> String {
        let about = format!("{} ({})", self.question_id, json!(clip(&one_line(&self.question), 200)));
        match (self.verdict, &self.text) {
            (Verdict::Answered, text) => format!("The person answered {about} on the desk: {}", json!(text)),
            (Verdict::Next, _) => format!("The person queued task {about} on the desk: do it next."),
            (Verdict::Agents, _) => format!("The person queued task {about} on the desk: hand it to other agents."),
            (Verdict::Dismissed, _) => format!("The person dismissed {about} on the desk, with no answer."),
        }
    }
}

pub(crate) fn to_wording(db: &Connection, wording: &str) -> Result<Option<Answer>> {
    let mut select = db.prepare_cached(&format!("SELECT {COLUMNS} FROM desk_answers WHERE wording = ?"))?;
    Ok(select.query_row([wording], Answer::read).optional()?)
}

/// The answer to the question that `ask` gave this id, even if its row has left the file.
pub(crate) fn to_id(db: &Connection, id: &str) -> Result<Option<Answer>> {
    let select = format!(
        "SELECT {COLUMNS} FROM desk_answers WHERE question_id = ? AND wording IN (SELECT wording FROM desk_askers)"
    );
    Ok(db.query_row(&select, [id], Answer::read).optional()?)
}

/// An answer that the hook has not told.
pub struct Outgoing {
    id: i64,
    pub answer: Answer,
    /// The narrative and seq of the same for `listen`, which may have delivered it.
    pub signal: Option<(String, i64)>,
}

impl Outgoing {
    pub fn settle(&self, db: &Connection, session: &str) -> Result<()> {
        db.execute("DELETE FROM desk_outbox WHERE session = ? AND answer_id = ?", params![session, self.id])?;
        Ok(())
    }
}

/// Oldest first. The hook asks after every tool call, so the usual answer, none, costs one look at one index.
pub fn outbox(db: &Connection, session: &str) -> Result<Vec<Outgoing>> {
    if !db.prepare_cached("SELECT 1 FROM desk_outbox WHERE session = ?")?.exists([session])? {
        return Ok(Vec::new());
    }
    let mut select = db.prepare_cached(&format!(
        "SELECT {COLUMNS}, id, narrative, seq FROM desk_outbox JOIN desk_answers ON id = answer_id
        WHERE session = ? ORDER BY id"
    ))?;
    let rows = select.query_map([session], |row| {
        let signal = row.get::<_, Option<String>>("narrative")?.zip(row.get("seq")?);
        Ok(Outgoing { id: row.get("id")?, answer: Answer::read(row)?, signal })
    })?;
    Ok(rows.collect::<rusqlite::Result<_>>()?)
}
