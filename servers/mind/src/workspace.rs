//! Tasks in progress. Each has a folder of its own in `workspace/`, and one owner.

use std::time::Duration;

use backchannel_schema::{Error, Problems, Result, refuse, vocabulary};
use backchannel_text::{clip, one_line};
use chrono::NaiveDate;

use crate::facts::within;
use crate::folder::Locked;
use crate::history::Episode;
use crate::page::{field, is_bullet};
use crate::questions::{self, Question};
use crate::{Mind, Owner, names};

const WORKSPACE: &str = "workspace";
const BIN: &str = "workspace/.cleared";
const OWNER: &str = ".owner";
pub(crate) const TASK: &str = "task.md";
pub(crate) const CONTEXT: &str = "context.md";

/// The files of the one workspace that agent-mind kept for everybody. The one that names it comes last.
const SHARED_FILES: &[&str] = &[CONTEXT, "questions.md", "assumptions.md", "decisions.md", "progress.md", TASK];
/// How long an agent without the tools keeps a task that it has signed, after it last wrote there.
const SIGNED_CLAIM: Duration = Duration::from_secs(24 * 3600);
const LONGEST_NOTE: usize = 4000;

vocabulary! {
    Note {
        Progress = "progress", Decision = "decision", Assumption = "assumption", Question = "question",
        Answer = "answer",
    }
}

impl Note {
    pub(crate) fn file(self) -> &'static str {
        match self {
            Self::Progress => "progress.md",
            Self::Decision => "decisions.md",
            Self::Assumption => "assumptions.md",
            Self::Question | Self::Answer => "questions.md",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Task {
    pub slug: String,
    pub goal: String,
    pub domains: Vec<String>,
    pub started: Option<NaiveDate>,
    /// The name that was asked for it, if that was taken.
    asked_name: Option<String>,
    /// Its `task.md` has an `Owner` line, written by an agent without the tools.
    is_signed: bool,
    owner: Option<Owner>,
    folder: String,
}

impl Task {
    pub fn all(mind: &Mind) -> Result<Vec<Self>> {
        let names = mind.list(WORKSPACE)?;
        let folders = names.iter().map(|name| format!("{WORKSPACE}/{name}")).filter(|folder| mind.is_folder(folder));
        let is_task = |folder: &String| SHARED_FILES.iter().rev().any(|file| mind.has(&format!("{folder}/{file}")));
        let mut all: Vec<_> =
            folders.chain([WORKSPACE.into()]).filter(is_task).map(|it| Self::read(mind, it)).collect();
        if let Some(shared) = all.last_mut().filter(|task| task.folder == WORKSPACE) {
            shared.slug = names::unused(&names::for_goal(&shared.goal), |slug| names.iter().any(|name| name == slug));
        }
        Ok(all)
    }

    /// A task whose files can't be read is still listed, so that it can be finished and hides no other.
    fn read(mind: &Mind, folder: String) -> Self {
        let read = |file| mind.read_start(&format!("{folder}/{file}"), 64 << 10).unwrap_or_default();
        let page = read(TASK);
        let fields = page.fields(page.lines());
        let value = |labels| field(&fields, labels).map(|field| field.value).filter(|value| !value.is_empty());
        let titles = page.lines().iter().filter_map(|line| page.heading(line)).map(|(_, title)| title);
        let mut titles = titles.map(|title| title.trim_start_matches("Task:")).filter(|title| title.contains(' '));
        let first_words = || page.items(page.lines()).first().map(|lines| page.visible(lines));
        let goal = value(&["Goal", "Task"]).map(Into::into).or_else(first_words);
        Self {
            slug: folder.rsplit('/').next().unwrap_or_default().into(),
            goal: one_line(&goal.or_else(|| titles.next().map(Into::into)).unwrap_or_default()),
            domains: names::listed(value(&["Domain(s)", "Domains"]).unwrap_or_default()).map(Into::into).collect(),
            started: value(&["Started"]).and_then(crate::page::date),
            asked_name: value(&["Asked name"]).map(Into::into),
            is_signed: value(&["Owner"]).is_some(),
            owner: serde_json::from_slice(read(OWNER).bytes()).ok(),
            folder,
        }
    }

    /// Its folder, within the memory's.
    pub fn folder(&self) -> &str {
        &self.folder
    }

    pub(crate) fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.folder)
    }

    pub fn belongs_to(&self, agent: &Owner) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.is(agent))
    }

    pub(crate) fn is_led_by(&self, session: &str) -> bool {
        self.owner.as_ref().is_some_and(|owner| owner.leads(session))
    }

    /// Whether its owner has gone, so that `asker` may take it over.
    pub fn is_free_for(&self, mind: &Mind, asker: &Owner) -> bool {
        let is_recent = |file: &&str| mind.age(&self.file(file)).is_some_and(|age| age < SIGNED_CLAIM);
        match &self.owner {
            Some(owner) => owner.has_gone(asker),
            None => !self.is_signed || !SHARED_FILES.iter().any(is_recent),
        }
    }

    pub(crate) fn notes(&self, mind: &Mind, kind: Note) -> Result<Vec<String>> {
        let page = mind.read(&self.file(kind.file()))?;
        Ok(page.items(page.lines()).iter().map(|lines| one_line(&page.visible(lines))).collect())
    }

    pub fn open_questions(&self, mind: &Mind) -> Result<Vec<Question>> {
        let mut all = questions::parse(&mind.read(&self.file(Note::Question.file()))?);
        all.retain(|question| question.is_open);
        Ok(all)
    }

    /// The lines that end each reply about this task while a question is open.
    pub fn blockers(&self, mind: &Mind) -> Result<String> {
        let open = self.open_questions(mind)?;
        let lines: String = open.iter().map(|it| format!("\n{}. {}", it.number, within(&it.text, 400))).collect();
        let heading = "\nBlocking questions. Stop and ask the person, then record each answer with note_task:";
        Ok(if open.is_empty() { lines } else { format!("{heading}{}", within(&lines, 3000)) })
    }

    /// The ids of the entries that it was shown.
    pub(crate) fn loaded(&self, mind: &Mind) -> Result<Vec<String>> {
        let page = mind.read(&self.file(CONTEXT))?;
        let ids = page.prose().filter(|(_, text)| is_bullet(text)).filter_map(|(_, text)| text.split('`').nth(1));
        Ok(ids.map(Into::into).collect())
    }
}

impl Locked<'_> {
    /// Opens a task under `name`, or under that and a number if a task has had it: votes and provenance go by name.
    pub fn open_task(&self, name: &str, goal: &str, domains: &[String], by: &Owner, today: NaiveDate) -> Result<Task> {
        let (finished, open) = (Episode::slugs_starting(self, name)?, Task::all(self)?);
        let is_open = |slug: &str| open.iter().any(|task| task.slug == slug);
        let slug = names::unused(name, |slug| finished.contains(slug) || is_open(slug));
        let folder = format!("{WORKSPACE}/{slug}");
        // The owner comes first, so that no reader sees a task without one.
        self.set_owner(&folder, by)?;
        let domains = domains.join(", ");
        let asked = if slug == name { String::new() } else { format!("**Asked name:** {name}\n") };
        let text = format!("# {slug}\n**Goal:** {goal}\n**Domain(s):** {domains}\n**Started:** {today}\n{asked}");
        self.write(&format!("{folder}/{TASK}"), text)?;
        Ok(Task::read(self, folder))
    }

    /// The task that `agent` means: the one it names, else its only one. Nothing is written.
    pub fn task_for(&self, agent: &Owner, name: Option<&str>) -> Result<Option<Task>> {
        let mut all = Task::all(self)?;
        let Some(name) = name else {
            all.retain(|task| task.belongs_to(agent));
            if all.len() > 1 {
                let slugs: Vec<_> = all.iter().map(|task| &*task.slug).collect();
                refuse!("`task`: you have several open, so name one of {}", clip(&slugs.join(", "), 1000));
            }
            return Ok(all.pop());
        };
        let slug = names::checked("task", name)?;
        let is_named = |task: &Task| task.slug == name.trim() || task.slug.to_lowercase() == slug;
        // Its name was taken, so it was given a number, and the agent still calls it what it asked for.
        let was_renamed = |task: &Task| task.asked_name.as_ref() == Some(&slug) && task.belongs_to(agent);
        let Some(at) = all.iter().position(was_renamed).or_else(|| all.iter().position(is_named)) else {
            return Ok(None);
        };
        let task = all.swap_remove(at);
        if !task.owner.as_ref().is_some_and(|it| it.shares_session_with(agent)) && !task.is_free_for(self, agent) {
            refuse!("`task`: another agent is still working on {}; start your own under another name", task.slug);
        }
        Ok(Some(task))
    }

    /// The same, where there has to be one that can still be added to.
    pub fn require_task(&self, agent: &Owner, name: Option<&str>) -> Result<Task> {
        let task = self.task_for(agent, name)?.ok_or_else(|| no_task(name))?;
        if crate::finishing::was_interrupted(self, &task) {
            refuse!("finishing {} was cut short; call finish_task again to complete it", task.slug);
        }
        Ok(task)
    }

    /// Makes `agent` the owner, unless the task is with a living agent of the same session.
    pub fn claim(&self, task: &mut Task, agent: &Owner) -> Result<()> {
        if task.folder == WORKSPACE {
            let own = format!("{WORKSPACE}/{}", task.slug);
            for file in SHARED_FILES.iter().filter(|file| self.has(&task.file(file))) {
                self.rename(&task.file(file), &format!("{own}/{file}"))?;
            }
            task.folder = own;
        }
        if task.owner.as_ref().is_none_or(|owner| owner != agent && (owner.is(agent) || owner.has_gone(agent))) {
            self.set_owner(&task.folder, agent)?;
            task.owner = Some(agent.clone());
        }
        Ok(())
    }

    fn set_owner(&self, folder: &str, owner: &Owner) -> Result<()> {
        self.write(&format!("{folder}/{OWNER}"), serde_json::json!(owner).to_string())
    }

    /// Removes a workspace in one step, so that a kill leaves all of it or none.
    pub fn clear(&self, task: &Task) -> Result<()> {
        self.rename(&task.folder, BIN)?;
        self.sweep()
    }

    /// Deletes what a kill left of a cleared workspace.
    pub fn sweep(&self) -> Result<()> {
        self.delete(BIN)
    }
}

pub(crate) fn no_task(name: Option<&str>) -> Error {
    Error::Refused(match name {
        Some(name) => format!("`task`: no open task is called {name:?}; start_task lists those that you can use"),
        None => "you have no open task; call start_task first, or name one in `task`".into(),
    })
}

/// Adds a note to a task, or answers the question with this `number`.
pub fn note(
    mind: &Mind,
    agent: &Owner,
    task: Option<&str>,
    kind: Note,
    text: &str,
    number: Option<usize>,
) -> Result<String> {
    let mut problems = Problems::default();
    problems.check_text("text", text, LONGEST_NOTE);
    problems.into_result()?;
    let (mind, text) = (mind.lock()?, one_line(text));
    let mut task = mind.require_task(agent, task)?;
    let open = task.open_questions(&mind)?;
    let answered = open.iter().find(|question| number.map_or(open.len() == 1, |number| question.number == number));
    if kind == Note::Answer && answered.is_none() {
        let numbers: Vec<_> = open.iter().take(50).map(|question| question.number).collect();
        refuse!("`question`: give the number of an open question; those of {} are {numbers:?}", task.slug);
    }
    mind.claim(&mut task, agent)?;
    mind.update(&task.file(kind.file()), |page| match (kind, answered) {
        (Note::Answer, Some(question)) => questions::answer(page, question, &text),
        (Note::Question, _) if open.iter().any(|question| question.text == text) => {}
        (Note::Question, _) => questions::ask(page, &text),
        _ => page.append(format!("- {text}")),
    })?;
    Ok(format!("Noted in {}.{}", task.slug, task.blockers(&mind)?))
}

/// Records that a session has come back, so that its tasks are not offered to others.
pub fn arrive(mind: &Mind, agent: &Owner) -> Result<()> {
    reassign(mind, |owner| (owner.is(agent) && owner.has_gone(agent)).then(|| agent.clone()))
}

/// Records that a session has ended, so that they are.
pub fn depart(mind: &Mind, agent: &Owner) -> Result<()> {
    reassign(mind, |owner| owner.shares_session_with(agent).then(|| owner.departed()))
}

fn reassign(mind: &Mind, successor: impl Fn(&Owner) -> Option<Owner>) -> Result<()> {
    let changes = || -> Result<Vec<_>> {
        Ok(Task::all(mind)?.into_iter().filter_map(|task| Some((successor(&task.owner?)?, task.folder))).collect())
    };
    if changes()?.is_empty() {
        return Ok(());
    }
    // A hook must not keep the host waiting.
    let locked = mind.lock_within(Duration::from_millis(500))?;
    changes()?.iter().try_for_each(|(owner, folder)| locked.set_owner(folder, owner))
}
