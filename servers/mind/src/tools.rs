//! The six MCP tools.

use backchannel_hosts::Project;
use backchannel_schema::{Config, Result, keys, refuse, vocabulary};
use backchannel_serve::{Call, Effect, REPLY_LIMIT, Tool};
use chrono::NaiveDate;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::facts::within;
use crate::gate::{Lesson, LessonKind, Novelty};
use crate::health::Health;
use crate::history::Outcome;
use crate::workspace::Note;
use crate::{FOLDER, Mind, Owner, finishing, gate, search, starting, votes, workspace};

const RESULTS_PER_PAGE: usize = 10;
const FINDINGS_PER_PAGE: usize = 25;

pub fn all() -> Vec<Tool> {
    let start = "Start a task and get the project memory that bears on it. To resume, give only `task`, or nothing.";
    let note = "Record in your task's workspace. A question blocks the task until the person's answer is recorded.";
    let learn = "Before finishing: add a lesson, change an entry, or vote on an insight that this task tested.";
    let finish = "Record the task's episode and clear its workspace. If it failed, give cause, nextTime and trigger.";
    let search = "Search past episodes, reflections, failures and knowledge by keywords.";
    let health = "Report sizes, stale entries, contradictions and growth. Changes nothing.";
    let tools = [
        Tool::new("start_task", Effect::Adds, start, start_task),
        Tool::new("note_task", Effect::Adds, note, note_task),
        Tool::new("learn", Effect::Adds, learn, self::learn),
        Tool::new("finish_task", Effect::Adds, finish, finish_task),
        Tool::new("search_memory", Effect::Reads, search, search_memory),
        Tool::new("memory_health", Effect::Reads, health, memory_health),
    ];
    tools.into_iter().map(|tool| tool.when(|_| is_wanted())).collect()
}

pub fn instructions(_: &Config) -> String {
    let text =
        "This project's memory. Call start_task before real work, learn what is worth keeping, then finish_task.";
    if is_wanted() { text.into() } else { String::new() }
}

/// A listing names no caller, so it goes by where the server was started. One started in `/` has been told nothing:
/// it lists its tools, and each call finds its own project.
fn is_wanted() -> bool {
    !matches!(Mind::here(), Ok(None)) || Project::here().root.parent().is_none()
}

struct Visit {
    mind: Mind,
    agent: Owner,
    today: NaiveDate,
    is_headless: bool,
}

fn visit(call: &Call) -> Result<Visit> {
    let caller = call.caller()?;
    let Some(mind) = Mind::of(&caller)? else {
        refuse!(
            "{} has no {FOLDER}/; the person can create it with `backchannel mind init`",
            caller.project.root.display()
        );
    };
    let is_headless = caller.turn.as_ref().is_some_and(|turn| turn.circumstances.unattended);
    Ok(Visit { mind, agent: Owner::calling(&caller), today: call.now.local().date_naive(), is_headless })
}

/// Models send an empty string for "not given".
fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

#[derive(Deserialize, JsonSchema)]
struct StartArgs {
    /// What is to be done, in a sentence or two
    goal: Option<String>,
    /// Short name
    task: Option<String>,
    /// Areas touched, such as auth
    #[serde(default)]
    domains: Vec<String>,
    /// Characters of memory; default 5000
    budget: Option<usize>,
}

fn start_task(call: &Call, args: StartArgs) -> Result<String> {
    let Visit { mind, agent, today, is_headless } = visit(call)?;
    let may_offer = !is_headless || call.config().flag(&keys::GATE_UNATTENDED);
    let (goal, task) = (given(&args.goal), given(&args.task));
    let request = starting::Request { goal, task, domains: &args.domains, budget: args.budget, may_offer };
    Ok(within(&starting::start(&mind, &agent, &request, today)?, REPLY_LIMIT - 1))
}

#[derive(Deserialize, JsonSchema)]
struct NoteArgs {
    kind: Note,
    text: String,
    /// Number of the one answered
    question: Option<usize>,
    /// Default: your own
    task: Option<String>,
}

fn note_task(call: &Call, args: NoteArgs) -> Result<String> {
    let Visit { mind, agent, .. } = visit(call)?;
    workspace::note(&mind, &agent, given(&args.task), args.kind, &args.text, args.question)
}

vocabulary! {
    Action { Add = "add", Correct = "correct", Extend = "extend", Upvote = "upvote", Downvote = "downvote" }
}

#[derive(Deserialize, JsonSchema)]
struct LearnArgs {
    action: Action,
    /// The entry, unless adding
    id: Option<String>,
    /// The lesson. Needs general and verified
    text: Option<String>,
    /// Holds beyond this task
    general: Option<bool>,
    /// Tests or the person confirmed it
    verified: Option<bool>,
    /// Default insight
    kind: Option<LessonKind>,
    title: Option<String>,
    when: Option<String>,
    why: Option<String>,
    /// For stack: the technology
    #[serde(default)]
    domains: Vec<String>,
    /// Ids of near-duplicates that it differs from
    #[serde(default)]
    unlike: Vec<String>,
    task: Option<String>,
}

fn learn(call: &Call, args: LearnArgs) -> Result<String> {
    let (Visit { mind, agent, today, .. }, task) = (visit(call)?, given(&args.task));
    let novelty = match (args.action, given(&args.id)) {
        (Action::Add, _) => Novelty::New { unlike: &args.unlike },
        (action, None) => refuse!("`id` is required to {action}: give the entry's id, as start_task showed it"),
        (Action::Correct, Some(id)) => Novelty::Corrects(id),
        (Action::Extend, Some(id)) => Novelty::Extends(id),
        (vote, Some(id)) => return votes::vote(&mind, &agent, task, id, vote == Action::Upvote, today),
    };
    let (Some(text), Some(is_general), Some(is_verified)) = (args.text.as_deref(), args.general, args.verified) else {
        refuse!("`text`, `general` (true or false) and `verified` (true or false) are all required to {}", args.action);
    };
    let (kind, [title, when, why]) =
        (args.kind.unwrap_or(LessonKind::Insight), [&args.title, &args.when, &args.why].map(given));
    let lesson = Lesson { novelty, is_general, is_verified, kind, text, title, when, why, domains: &args.domains };
    gate::learn(&mind, &agent, task, &lesson, today)
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FinishArgs {
    outcome: Outcome,
    /// What was done, or went wrong
    summary: String,
    insight: Option<String>,
    /// Root cause
    cause: Option<String>,
    /// What to do differently
    next_time: Option<String>,
    /// How to spot a task at the same risk
    trigger: Option<String>,
    /// Id of the known failure that recurred
    repeats: Option<String>,
    #[serde(default)]
    domains: Vec<String>,
    task: Option<String>,
}

fn finish_task(call: &Call, args: FinishArgs) -> Result<String> {
    let Visit { mind, agent, today, .. } = visit(call)?;
    let [insight, cause, next_time, trigger, repeats] =
        [&args.insight, &args.cause, &args.next_time, &args.trigger, &args.repeats].map(given);
    let (outcome, summary, domains) = (args.outcome, &*args.summary, &*args.domains);
    let report = finishing::Report { outcome, summary, insight, domains, cause, next_time, trigger, repeats };
    finishing::finish(&mind, &agent, given(&args.task), &report, today)
}

#[derive(Deserialize, JsonSchema)]
struct SearchArgs {
    query: String,
    #[serde(default)]
    offset: usize,
}

fn search_memory(call: &Call, args: SearchArgs) -> Result<String> {
    let (found, total) = search::search(&visit(call)?.mind, &args.query, args.offset, RESULTS_PER_PAGE)?;
    let lines = found.iter().map(|it| within(&format!("{}: {}", it.place, it.excerpt), 1000));
    Ok(format!("Matches in {FOLDER}/: {total}{}", page(lines, args.offset, total)))
}

#[derive(Deserialize, JsonSchema)]
struct HealthArgs {
    #[serde(default)]
    offset: usize,
}

fn memory_health(call: &Call, args: HealthArgs) -> Result<String> {
    let Visit { mind, today, .. } = visit(call)?;
    let health = Health::check(&mind, today)?;
    let mut text = format!("Status: {}", health.status);
    text.extend(health.overview().iter().map(|(label, line)| format!("\n{label}: {line}")));
    let shown = health.findings.iter().skip(args.offset).take(FINDINGS_PER_PAGE);
    let lines = shown.map(|it| format!("{}: {} {}; {}", it.topic, it.subject, it.problem, it.recommendation));
    text += &page(lines, args.offset, health.findings.len());
    if health.findings.iter().any(|finding| !finding.remedies.is_empty()) {
        text += "\nLeave these changes to the person, who approves each in `backchannel mind maintain`.";
    }
    Ok(text)
}

/// A list, and how to get what follows it.
fn page(lines: impl Iterator<Item = String>, offset: usize, total: usize) -> String {
    let lines: Vec<_> = lines.map(|line| format!("\n- {line}")).collect();
    let next = offset.saturating_add(lines.len());
    lines.concat() + &if next < total { format!("\n{} more: give offset {next}", total - next) } else { String::new() }
}
