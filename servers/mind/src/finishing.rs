//! Finishing a task: several files that must all be written before its workspace goes.
//!
//! The first write puts the whole account, with every name and date decided, in the workspace. Each later step can be
//! repeated without effect, so after a kill the next call replays the account and nothing is lost or doubled.

use backchannel_schema::{Error, Problems, Result, refuse};
use backchannel_text::one_line;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::entries::{Kind, Knowledge, Shelf};
use crate::facts::within;
use crate::folder::Locked;
use crate::history::{self, Change, EPISODES, Episode, LOAD_LOG, Outcome, REFLECTIONS};
use crate::names::{self, GENERAL, cell};
use crate::workspace::{Note, Task, no_task};
use crate::{Mind, Owner, gate, questions, scaffold};

const ACCOUNT: &str = ".finishing";
const LONGEST_TEXT: usize = 4000;
const LONGEST_CELL: usize = 240;

pub struct Report<'a> {
    pub outcome: Outcome,
    pub summary: &'a str,
    pub insight: Option<&'a str>,
    /// In place of those that the task started with.
    pub domains: &'a [String],
    /// This and the next two are required of a task that failed.
    pub cause: Option<&'a str>,
    pub next_time: Option<&'a str>,
    pub trigger: Option<&'a str>,
    /// The id of a known failure that this was another case of.
    pub repeats: Option<&'a str>,
}

#[derive(Serialize, Deserialize)]
struct Account {
    date: NaiveDate,
    outcome: Outcome,
    /// Each file to create, with its text.
    files: Vec<(String, String)>,
    /// Each index or log, with the row to add.
    rows: Vec<(String, String)>,
    flagged: Vec<String>,
    reply: String,
}

pub(crate) fn was_interrupted(mind: &Mind, task: &Task) -> bool {
    mind.has(&task.file(ACCOUNT))
}

pub fn finish(mind: &Mind, agent: &Owner, name: Option<&str>, report: &Report, today: NaiveDate) -> Result<String> {
    report.check()?;
    let mind = mind.lock()?;
    mind.sweep()?;
    let Some(mut task) = mind.task_for(agent, name)?.or(cut_short(&mind, agent, name, report)?) else {
        return already_finished(&mind, name, report, today);
    };
    let account = if was_interrupted(&mind, &task) {
        let mut account = Account::read(&mind, &task)?;
        account.reply += " This completed an earlier call that was cut short, in that call's words.";
        account
    } else {
        let account = Account::draw_up(&mind, &task, report, today)?;
        mind.claim(&mut task, agent)?;
        mind.write(&task.file(ACCOUNT), serde_json::json!(account).to_string())?;
        account
    };
    let withdrawn = if account.outcome == Outcome::Abandoned { gate::withdraw(&mind, &task, account.date)? } else { 0 };
    scaffold::let_branches_merge(&mind)?;
    for (file, text) in &account.files {
        mind.create(file, text)?;
    }
    for (file, row) in &account.rows {
        mind.add_rows(file, std::slice::from_ref(row))?;
    }
    mind.log(account.date, Change::Flagged, &account.flagged, &task.slug)?;
    mind.clear(&task)?;
    Ok(match withdrawn {
        0 => account.reply,
        _ => format!("{} Its lessons and votes were taken back: {withdrawn}.", account.reply),
    })
}

/// The task whose finishing this call repeats. Without hooks, a server that was killed comes back as a stranger.
fn cut_short(mind: &Locked, agent: &Owner, name: Option<&str>, report: &Report) -> Result<Option<Task>> {
    let is_repeated = |task: &Task| {
        let rows = Account::read(mind, task).map(|account| account.rows).unwrap_or_default();
        rows.iter().any(|(file, row)| file == EPISODES && report.is_told_by(row)) && task.is_free_for(mind, agent)
    };
    Ok(if name.is_none() { Task::all(mind)?.into_iter().find(is_repeated) } else { None })
}

/// The answer where no task is open. The call may repeat one that was carried out, but whose reply never arrived.
fn already_finished(mind: &Mind, name: Option<&str>, report: &Report, today: NaiveDate) -> Result<String> {
    let (episodes, slug) = (Episode::all(mind)?, name.map(names::slug).unwrap_or_default());
    let shown = |episode: &Episode| within(&one_line(&episode.row), 400);
    let is_repeated =
        |it: &&Episode| it.slug.starts_with(&slug) && it.date >= today.pred_opt() && report.is_told_by(&it.row);
    if let Some(episode) = episodes.iter().rfind(is_repeated) {
        return Ok(format!("Already finished: {}", shown(episode)));
    } else if let Some(episode) = episodes.iter().rfind(|episode| name.is_some() && episode.slug == slug) {
        refuse!("`task`: it is finished already, so this report was not recorded. Its episode: {}", shown(episode));
    }
    Err(no_task(name))
}

fn short(text: &str) -> String {
    within(&cell(text), LONGEST_CELL)
}

impl Report<'_> {
    fn check(&self) -> Result<()> {
        let mut problems = Problems::default();
        problems.check_text("summary", self.summary, LONGEST_TEXT);
        self.insight.inspect(|insight| problems.check_text("insight", insight, LONGEST_TEXT));
        for (argument, text) in [("cause", self.cause), ("nextTime", self.next_time), ("trigger", self.trigger)] {
            match text {
                Some(text) => problems.check_text(argument, text, LONGEST_TEXT),
                None if self.outcome == Outcome::Failed => {
                    problems.add(format!("`{argument}` is required of a failed task"))
                }
                None => {}
            }
        }
        problems.into_result()
    }

    fn is_told_by(&self, row: &str) -> bool {
        row.ends_with(&format!(" | {}", short(self.summary))) && row.contains(&format!(" | {} | ", self.outcome))
    }
}

impl Account {
    fn read(mind: &Mind, task: &Task) -> Result<Self> {
        let file = task.file(ACCOUNT);
        let damaged = |error| Error::file(mind.path().join(&file), format!("{error}; delete it and finish again"));
        serde_json::from_slice(mind.read(&file)?.bytes()).map_err(damaged)
    }

    fn draw_up(mind: &Mind, task: &Task, report: &Report, date: NaiveDate) -> Result<Self> {
        let Report { outcome, summary, .. } = *report;
        let asked = questions::parse(&mind.read(&task.file(Note::Question.file()))?);
        if outcome == Outcome::Completed && asked.iter().any(|question| question.is_open) {
            refuse!("`outcome`: a task is not completed while a question blocks it.{}", task.blockers(mind)?);
        }
        let named = if report.domains.is_empty() { &task.domains } else { report.domains };
        let mut domains = names::domains(mind, "domains", named)?;
        if domains.is_empty() {
            domains.push(GENERAL.into());
        }
        // A folder made by hand may have the name of an earlier task, and an episode file may have lost its row.
        let earlier = Episode::slugs_starting(mind, &cell(&task.slug))?;
        let slug = names::unused(&cell(&task.slug), |slug| {
            earlier.contains(slug) || mind.has(&history::episode_file(date, slug))
        });
        let (listed, loaded) = (cell(&domains.join(", ")), task.loaded(mind)?);
        let or_none = |text: String| if text.is_empty() { "none".into() } else { text };
        let mut episode = form(
            &slug,
            [
                ("Date", date.to_string()),
                ("Domain(s)", listed.clone()),
                ("Outcome", outcome.to_string()),
                ("Summary", summary.into()),
                (
                    "Key insight",
                    or_none(report.insight.filter(|_| outcome != Outcome::Abandoned).unwrap_or_default().into()),
                ),
                ("Assumptions made", or_none(task.notes(mind, Note::Assumption)?.join("; "))),
                ("Goal", task.goal.clone()),
                ("Decisions", task.notes(mind, Note::Decision)?.join("; ")),
                ("Questions", asked.iter().map(|question| &*question.text).collect::<Vec<_>>().join("; ")),
                ("Loaded", loaded.join(", ")),
            ],
        );
        if outcome != Outcome::Completed {
            // Whoever tries again wants to know how far this got.
            let progress = task.notes(mind, Note::Progress)?.join("; ");
            episode.extend((!progress.is_empty()).then(|| format!("**Progress:** {progress}\n")));
        }
        let file = history::episode_file(date, &slug);
        let mut account = Self {
            date,
            outcome,
            reply: format!("Finished {slug} as {outcome}: {file}."),
            files: vec![(file, episode)],
            rows: vec![(EPISODES.into(), format!("{date} | {listed} | {outcome} | {slug} | {}", short(summary)))],
            flagged: Vec::new(),
        };
        let patterns: Vec<_> = loaded.into_iter().filter(|id| id.starts_with("pattern/")).collect();
        if !patterns.is_empty() {
            account.rows.push((LOAD_LOG.into(), format!("{date} | {slug} | {}", patterns.join(", "))));
        }
        if outcome == Outcome::Failed {
            account.flagged = patterns;
            account.reflect(mind, task, report, &slug, &domains[0])?;
        }
        Ok(account)
    }

    /// Adds the reflection, and the failure library's entry.
    fn reflect(&mut self, mind: &Mind, task: &Task, report: &Report, slug: &str, domain: &str) -> Result<()> {
        let (date, trigger) = (self.date, report.trigger.unwrap_or_default());
        let analysis = [
            ("Date", date.to_string()),
            ("What was attempted", task.goal.clone()),
            ("What went wrong", report.summary.into()),
            ("Root cause", report.cause.unwrap_or_default().into()),
            ("What to do differently", report.next_time.unwrap_or_default().into()),
            ("Detection condition", trigger.into()),
            ("Patterns loaded", self.flagged.join(", ")),
        ];
        let reflection = format!("history/reflections/{date}-{slug}");
        let reflection = names::unused(&reflection, |name| mind.has(&format!("{name}.md"))) + ".md";
        self.files.push((reflection, form(&format!("Reflection: {slug}"), analysis.clone())));
        self.rows.push((REFLECTIONS.into(), format!("{date} | {} | {slug} | {}", cell(domain), short(report.summary))));

        let (shelf, name) = match report.repeats {
            Some(id) => match Knowledge::around(mind, id)?.find("repeats", id)? {
                known if known.shelf.kind == Kind::Failure => (known.shelf.clone(), known.title.clone()),
                other => refuse!("`repeats`: {} is not a known failure", other.id),
            },
            None => {
                let shelf = Shelf::new(Kind::Failure, domain);
                let name = names::unused(slug, |name| mind.has(&shelf.detail_file(name)));
                let provenance = [("From", slug.to_owned())];
                self.files.push((shelf.detail_file(&name), form(&name, analysis.into_iter().chain(provenance))));
                (shelf, name)
            }
        };
        // A second row for a known failure widens the conditions under which it is brought up.
        let trigger = short(trigger.trim_end_matches('.'));
        self.rows.push((shelf.file(), format!("{date} | {name} | {trigger} | {}", short(report.summary))));
        self.reply += &format!(" The reflection is written, and similar tasks will be shown {}.", shelf.id_for(&name));
        if !self.flagged.is_empty() {
            let flagged = within(&self.flagged.join(", "), 2000);
            self.reply += &format!(" Flagged for review, since they were loaded: {flagged}.");
        }
        Ok(())
    }
}

/// A title, and a line for each field that has a value.
fn form(title: &str, fields: impl IntoIterator<Item = (&'static str, String)>) -> String {
    let given = fields.into_iter().filter(|(_, value)| !value.is_empty());
    given.fold(format!("# {title}\n"), |text, (label, value)| format!("{text}**{label}:** {}\n", one_line(&value)))
}
