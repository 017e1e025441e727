//! Questions, tasks and stuck rows: what `questions.json` lists, and what the ledger's database knows of each.

use std::collections::HashSet;

use backchannel_hosts::Caller;
use backchannel_schema::{Config, Problems, Result, Stamp, Store, fingerprint, refuse, vocabulary};
use backchannel_text::{clip, one_line, plain};
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::Desk;
use crate::answers::{self, Answer, Asker, Verdict};
use crate::directory::{Object, QUESTIONS, array_in, read_object, write_object};

const LONGEST_QUESTION: usize = 2000;
const LONGEST_OPTION: usize = 120;
const MOST_OPTIONS: usize = 8;
const MOST_OPEN: usize = 200;
/// The file keeps this many of the settled rows. Their answers stay in the database.
const MOST_SETTLED: usize = 500;

vocabulary! {
    #[derive(Default)]
    Kind { #[default] Question = "question", Task = "task", Stuck = "stuck" }
}

pub struct Row {
    pub id: String,
    pub text: String,
    pub options: Vec<String>,
    pub is_task: bool,
    pub is_stuck: bool,
    pub asked: Option<Stamp>,
    /// The fingerprint of all the above. A row that is reworded is a new one, with no asker and no answer.
    pub wording: String,
    /// `None` for a row that was written into the file.
    pub asker: Option<Asker>,
    pub state: State,
    /// Its place in the file.
    index: usize,
}

pub enum State {
    Open,
    /// In the console, by the person.
    Answered(Answer),
    /// The file says that it is settled, in these words. That may be anybody's doing.
    Marked(String),
}

impl Row {
    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Open)
    }

    /// `None` if it has no text.
    fn parse(index: usize, fields: &Value) -> Option<Self> {
        let text = clip(plain(fields["text"].as_str()?).trim(), LONGEST_QUESTION).into_owned();
        let options = fields["options"].as_array().into_iter().flatten().map(|option| word(option, LONGEST_OPTION));
        let options: Vec<_> = options.filter(|option| !option.is_empty()).take(40).collect();
        let (id, kind) = (word(&fields["id"], 60), word(&fields["kind"], 20).to_lowercase());
        let (is_task, is_stuck) = (kind == "task", kind == "stuck" || is_on(&fields["stuck"]));
        let asked = time(&fields["asked"]);
        let wording = fingerprint(&json!([id, text, options, is_task, is_stuck, asked]).to_string());
        (!text.is_empty()).then_some(Self {
            id,
            text,
            options,
            is_task,
            is_stuck,
            asked,
            wording,
            asker: None,
            state: State::Open,
            index,
        })
    }
}

fn word(value: &Value, limit: usize) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => one_line(&clip(text, limit)),
        other => clip(&other.to_string(), limit).into(),
    }
}

fn is_set(value: &Value) -> bool {
    !value.is_null() && value != false && value != ""
}

/// Of a switch, which may also hold the time at which it was set.
fn is_on(value: &Value) -> bool {
    is_set(value) && !["0", "false", "no"].contains(&&*word(value, 20).to_lowercase())
}

fn time(value: &Value) -> Option<Stamp> {
    Stamp::parse("asked", value.as_str()?).ok()
}

/// `questions.json`, with every field and row that we don't know.
struct File {
    fields: Object,
    entries: Vec<Value>,
}

impl File {
    fn read(desk: &Desk) -> Result<Self> {
        let path = desk.root.join(QUESTIONS);
        let mut fields = read_object(&path)?;
        Ok(Self { entries: std::mem::take(array_in(&mut fields, "questions", &path)?), fields })
    }

    fn save(mut self, desk: &Desk) -> Result<()> {
        self.fields["questions"] = self.entries.into();
        write_object(&desk.root.join(QUESTIONS), self.fields)
    }

    fn rows(&self, db: &Connection) -> Result<Vec<Row>> {
        let (mut rows, mut seen) = (Vec::new(), HashSet::new());
        let parsed = self.entries.iter().enumerate().filter_map(|(index, fields)| Row::parse(index, fields));
        for mut row in parsed.filter(|row| seen.insert(row.wording.clone())) {
            let fields = &self.entries[row.index];
            row.asker = answers::asker(db, &row.wording)?;
            row.state = match answers::to_wording(db, &row.wording)? {
                Some(answer) => State::Answered(answer),
                None if is_on(&fields["dismissed"]) => State::Marked("withdrawn".into()),
                // Its asker is waiting for the person, whatever has been written beside it.
                None if row.asker.is_some() => State::Open,
                None if is_set(&fields["answer"]) => State::Marked(word(&fields["answer"], 300)),
                None if is_on(&fields["queued"]) => State::Marked(format!("queued: {}", word(&fields["queued"], 20))),
                None => State::Open,
            };
            rows.push(row);
        }
        Ok(rows)
    }
}

/// Every row, the stuck ones first, and otherwise in the order of the file.
pub fn rows(desk: &Desk, db: &Connection) -> Result<Vec<Row>> {
    let mut rows = File::read(desk)?.rows(db)?;
    rows.sort_by_key(|row| !row.is_stuck);
    Ok(rows)
}

/// The rows that wait for the person. [`Asker::session`] says whose each is.
pub fn open(desk: &Desk, db: &Connection) -> Result<Vec<Row>> {
    Ok(rows(desk, db)?.into_iter().filter(Row::is_open).collect())
}

pub struct Question<'a> {
    pub text: &'a str,
    pub options: &'a [String],
    pub kind: Kind,
}

impl Question<'_> {
    fn check(&self) -> Result<()> {
        let mut problems = Problems::default();
        problems.check_text("text", self.text, LONGEST_QUESTION);
        problems.add_if(
            self.kind == Kind::Task && !self.options.is_empty(),
            "`options`: a task has its own buttons; give none",
        );
        if self.options.len() > MOST_OPTIONS {
            problems.add(format!("`options` has {} entries; give at most {MOST_OPTIONS}", self.options.len()));
        }
        for (at, option) in self.options.iter().enumerate().take(MOST_OPTIONS) {
            problems.check_text(&format!("options[{at}]"), option, LONGEST_OPTION);
        }
        problems.into_result()
    }
}

/// Adds a row, and returns its id. If the caller has the same one open, that is its id.
pub fn ask(
    desk: &Desk,
    ledger: &Store,
    config: &Config,
    caller: &Caller,
    question: &Question,
    now: Stamp,
) -> Result<String> {
    question.check()?;
    let mut entry =
        json!({ "id": format!("q-{:08x}", uuid::Uuid::new_v4().as_fields().0), "text": question.text, "asked": now });
    match question.kind {
        Kind::Question => {}
        Kind::Task => entry["kind"] = "task".into(),
        Kind::Stuck => entry["stuck"] = true.into(),
    }
    if !question.options.is_empty() {
        entry["options"] = question.options.into();
    }
    let Some(new) = Row::parse(0, &entry) else { refuse!("`text` is blank; give the question") };
    let (asker, _lock) = (Asker::of(caller, config), desk.lock()?);
    let mut file = File::read(desk)?;
    let (open, settled): (Vec<_>, Vec<_>) = ledger.read(|db| file.rows(db))?.into_iter().partition(Row::is_open);
    let is_same = |row: &&Row| {
        (&row.text, &row.options, row.is_task, row.is_stuck) == (&new.text, &new.options, new.is_task, new.is_stuck)
    };
    if let Some(row) = open.iter().filter(is_same).find(|row| row.asker.as_ref().is_some_and(|other| other.is(&asker)))
    {
        return Ok(row.id.clone());
    }
    if open.len() >= MOST_OPEN {
        refuse!("the desk has {MOST_OPEN} open questions already; withdraw some of yours, or ask in your reply");
    }
    ledger.write(|db| asker.record(db, &new.wording, now))?;
    settled.iter().rev().skip(MOST_SETTLED).for_each(|row| _ = file.entries.remove(row.index));
    file.entries.push(entry);
    file.save(desk).map(|()| new.id)
}

/// Takes back an open question of the caller's.
pub fn withdraw(desk: &Desk, ledger: &Store, asker: &Asker, id: &str) -> Result<()> {
    let _lock = desk.lock()?;
    let mut file = File::read(desk)?;
    let is_own = |row: &Row| row.id == id && row.is_open() && row.asker.as_ref().is_some_and(|other| other.is(asker));
    let Some(row) = ledger.read(|db| file.rows(db))?.into_iter().find(is_own) else {
        refuse!("`id`: {:?} is not an open question of this session's", clip(id, 60))
    };
    file.entries.remove(row.index);
    file.save(desk)
}

/// Records the person's answer to the row with this `wording`, and returns the row. Only the console may call it.
///
/// `pass_on` may signal the asker's narrative. It runs under the ledger's lock, so a second answer is never sent.
pub fn answer(
    desk: &Desk,
    ledger: &Store,
    (wording, verdict, text): (&str, Verdict, Option<&str>),
    pass_on: impl FnOnce(&Asker, &Answer) -> Option<(String, i64)>,
    now: Stamp,
) -> Result<Row> {
    let _lock = desk.lock()?;
    let mut file = File::read(desk)?;
    let (row, answer) = ledger.write(|db| {
        let row = match file.rows(db)?.into_iter().find(|row| row.wording == wording) {
            Some(row) if row.is_open() => row,
            Some(_) => refuse!("That has been settled already."),
            None => refuse!("That question has been changed or withdrawn, so nothing was sent."),
        };
        let answer = Answer::check(&row, verdict, text, now)?;
        let signal = row.asker.as_ref().and_then(|asker| pass_on(asker, &answer));
        answer.record(db, &row, signal)?;
        Ok((row, answer))
    })?;
    let entry = &mut file.entries[row.index];
    match verdict {
        Verdict::Answered => (entry["answer"], entry["answeredAt"]) = (json!(answer.text), json!(now)),
        Verdict::Next | Verdict::Agents => (entry["queued"], entry["queuedAt"]) = (json!(verdict), json!(now)),
        Verdict::Dismissed => entry["dismissed"] = true.into(),
    }
    // The file only has a copy. The answer stands, and has been sent, whether or not that can be written.
    let _ = file.save(desk);
    Ok(row)
}

/// Removes the rows that were asked before `cutoff`.
pub(crate) fn prune(desk: &Desk, cutoff: Stamp) -> Result<()> {
    let _lock = desk.lock()?;
    let mut file = File::read(desk)?;
    let count = file.entries.len();
    file.entries.retain(|entry| time(&entry["asked"]).is_none_or(|asked| asked >= cutoff));
    if file.entries.len() < count { file.save(desk) } else { Ok(()) }
}
