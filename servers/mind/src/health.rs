//! The health report. It reads and recommends; [`crate::maintenance`] acts.

use std::collections::{BTreeMap, HashMap};

use backchannel_schema::{Result, vocabulary};
use backchannel_text::one_line;
use chrono::NaiveDate;
use serde::Serialize;

use crate::entries::{Entry, Kind, Shelf};
use crate::facts::{CONFIG, Facts, within};
use crate::history::{self, Change, EPISODES, Episode, LOAD_LOG, Logged, Outcome};
use crate::likeness::Lexicon;
use crate::maintenance::Remedy;
use crate::page::{self, Page};
use crate::votes::{self, PROMOTE_ABOVE, REMOVE_BELOW};
use crate::workspace::Task;
use crate::{Mind, names, scaffold};

const UNVOTED_DAYS: i64 = 30;
const UNVERIFIED_DAYS: i64 = 14;
const UNUSED_DAYS: i64 = 60;
const IDLE_TASK_DAYS: i64 = 14;
pub(crate) const EPISODE_DAYS: i64 = 90;
/// How alike two entries must be for a "never" in one of them to make a contradiction.
const OPPOSED: f32 = 0.7;
/// How many of a domain's entries are compared pair by pair. Its file is over its limit long before.
const MOST_COMPARED: usize = 300;

vocabulary! {
    Status { Healthy = "healthy", NeedsAttention = "needs attention", Broken = "broken" }
}

vocabulary! {
    /// The gravest first.
    Topic {
        Broken = "broken", Setup = "setup", Contradiction = "contradiction", Suspect = "suspect", Size = "size",
        Stale = "stale", Growth = "growth",
    }
}

#[derive(Debug, Serialize)]
pub struct Health {
    pub status: Status,
    pub insights: usize,
    pub patterns: usize,
    pub failures: usize,
    pub stack_notes: usize,
    pub unverified: usize,
    pub episodes: usize,
    pub open_tasks: usize,
    pub last_maintenance: Option<NaiveDate>,
    pub maintenance_due: bool,
    /// Since the last maintenance: episodes by outcome, and entries by what befell them.
    pub growth: BTreeMap<&'static str, usize>,
    pub sizes: Vec<Size>,
    pub findings: Vec<Finding>,
}

#[derive(Debug, Serialize)]
pub struct Size {
    pub file: String,
    pub size: usize,
    pub limit: usize,
    pub unit: &'static str,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub topic: Topic,
    /// An entry's id, or a file.
    pub subject: String,
    pub problem: String,
    pub recommendation: String,
    /// What the entry says.
    pub entry: Option<String>,
    /// The changes that would settle it. One is enough.
    #[serde(skip)]
    pub remedies: Vec<Remedy>,
}

impl Size {
    pub(crate) fn of(shelf: &Shelf, page: &Page, entries: usize) -> Self {
        match shelf.kind {
            Kind::Insight => Self { file: shelf.file(), size: entries, limit: 100, unit: "entries" },
            Kind::Failure => Self::in_lines(shelf.file(), page, 100),
            Kind::Pattern | Kind::Stack => Self::in_lines(shelf.file(), page, 200),
        }
    }

    fn in_lines(file: String, page: &Page, limit: usize) -> Self {
        Self { file, size: page.lines().len(), limit, unit: "lines" }
    }

    pub(crate) fn excess(&self) -> Option<String> {
        (self.size > self.limit).then(|| format!("{} {}, over the limit of {}", self.size, self.unit, self.limit))
    }
}

impl Health {
    pub fn check(mind: &Mind, today: NaiveDate) -> Result<Self> {
        let mut exam = Exam { mind, today, findings: Vec::new(), sizes: Vec::new() };
        exam.setup()?;
        let (episodes, log) = (exam.readable(Episode::all(mind)), exam.readable(Logged::all(mind)));
        let last_used = exam.readable(last_used(mind, &log));
        let (facts, flags) = (exam.readable(Facts::read(mind)), history::flags(&log));
        let mut entries = Vec::new();
        for shelf in Shelf::all(mind)? {
            entries.extend(exam.shelf(&shelf, &facts, &last_used));
        }
        for entry in &entries {
            exam.entry(entry, &episodes, &last_used, flags.get(&*entry.id));
        }
        exam.contradictions(&entries);
        let tasks = Task::all(mind)?;
        exam.history(&tasks);

        let last_maintenance = exam.readable(history::last_maintenance(mind));
        let outcomes = episodes.iter().filter(|it| it.date >= last_maintenance).filter_map(|it| it.outcome);
        let changes = log.iter().filter(|row| row.date >= last_maintenance).map(|row| row.change.as_str());
        let mut growth = BTreeMap::new();
        outcomes.map(Outcome::as_str).chain(changes).for_each(|word| *growth.entry(word).or_default() += 1);
        let failed = episodes.iter().rev().take(10).filter(|episode| episode.outcome == Some(Outcome::Failed)).count();
        if failed >= 4 {
            let problem = format!("{failed} of the latest {} tasks failed", episodes.len().min(10));
            exam.add(Topic::Growth, EPISODES, &problem, "read their reflections for a common cause");
        }
        let due = history::maintenance_due(mind, today).unwrap_or_default();
        if let Some(why) = &due {
            exam.add(Topic::Stale, "maintenance", &format!("is due: {why}"), "run `backchannel mind maintain`");
        }

        let Exam { mut findings, sizes, .. } = exam;
        findings.sort_by_key(|finding| finding.topic);
        let count = |kind| entries.iter().filter(|entry| entry.shelf.kind == kind).count();
        Ok(Self {
            status: match findings.first().map(|finding| finding.topic) {
                None => Status::Healthy,
                Some(Topic::Broken) => Status::Broken,
                Some(_) => Status::NeedsAttention,
            },
            insights: count(Kind::Insight),
            patterns: count(Kind::Pattern),
            failures: count(Kind::Failure),
            stack_notes: count(Kind::Stack),
            unverified: entries.iter().filter(|entry| entry.unverified).count(),
            episodes: episodes.len(),
            open_tasks: tasks.len(),
            last_maintenance,
            maintenance_due: due.is_some(),
            growth,
            sizes,
            findings,
        })
    }

    /// The counts, the fullest file and the growth: a labelled line each.
    pub fn overview(&self) -> Vec<(&'static str, String)> {
        let Self { insights, patterns, failures, stack_notes, unverified, episodes, open_tasks, .. } = self;
        let growth: Vec<_> = self.growth.iter().map(|(word, times)| format!("{word} {times}")).collect();
        let since = self.last_maintenance.map_or("the start".into(), |date| date.to_string());
        let fullest = self.sizes.iter().max_by_key(|it| it.size * 1000 / it.limit);
        let mut lines = vec![
            (
                "Knowledge",
                format!(
                    "insights {insights}, patterns {patterns}, failures {failures}, stack notes {stack_notes}, unverified {unverified}"
                ),
            ),
            ("History", format!("episodes {episodes}, open tasks {open_tasks}")),
            (
                "Growth",
                format!("{} since {since}", if growth.is_empty() { "nothing".into() } else { growth.join(", ") }),
            ),
        ];
        lines.extend(fullest.map(|it| ("Fullest", format!("{}, {} of {} {}", it.file, it.size, it.limit, it.unit))));
        lines
    }
}

/// When each pattern was last loaded, or each entry reviewed.
fn last_used(mind: &Mind, log: &[Logged]) -> Result<HashMap<String, NaiveDate>> {
    let (page, mut latest) = (mind.read(LOAD_LOG)?, HashMap::<&str, NaiveDate>::new());
    let loads = page.rows(3).filter_map(|(_, cells)| Some((page::date(cells[0])?, *cells.get(2)?)));
    let reviews = log.iter().filter(|row| row.change != Change::Added).filter_map(|row| Some((row.date?, &*row.id)));
    for (date, ids) in loads.chain(reviews) {
        for id in ids.split(", ") {
            latest.entry(id).and_modify(|last| *last = date.max(*last)).or_insert(date);
        }
    }
    Ok(latest.into_iter().map(|(id, date)| (id.to_owned(), date)).collect())
}

struct Exam<'a> {
    mind: &'a Mind,
    today: NaiveDate,
    findings: Vec<Finding>,
    sizes: Vec<Size>,
}

impl Exam<'_> {
    fn add(&mut self, topic: Topic, subject: &str, problem: &str, recommendation: &str) -> &mut Finding {
        let [subject, problem, recommendation] =
            [subject, problem, recommendation].map(|it| within(&one_line(it), 500));
        self.findings.push_mut(Finding { topic, subject, problem, recommendation, entry: None, remedies: Vec::new() })
    }

    fn about(&mut self, topic: Topic, entry: &Entry, problem: &str, advice: &str, remedies: &[fn(Entry) -> Remedy]) {
        let finding = self.add(topic, &entry.id, problem, advice);
        finding.entry = entry.line(400).split_once(": ").map(|(_, text)| text.into());
        finding.remedies = remedies.iter().map(|remedy| remedy(entry.clone())).collect();
    }

    /// A file that can't be read is a finding, and the rest of the report goes on without it.
    fn readable<T: Default>(&mut self, read: Result<T>) -> T {
        read.unwrap_or_else(|error| {
            let error = error.to_string().replace(&format!("{}/", self.mind.path().display()), "");
            let (file, problem) = error.split_once(": ").unwrap_or(("", &error));
            if !self.findings.iter().any(|finding| finding.subject == file) {
                self.add(Topic::Broken, file, problem, "mend it by hand");
            }
            T::default()
        })
    }

    fn read(&mut self, file: &str) -> Page {
        let page = self.readable(self.mind.read(file));
        if page.text().as_bytes() != page.bytes() {
            self.add(Topic::Setup, file, "has bytes that are not UTF-8, which agents see as `?`", "save it as UTF-8");
        }
        if page.prose().any(|(_, line)| line.starts_with("<<<<<<< ")) {
            self.add(Topic::Broken, file, "has the markers of a merge conflict", "resolve it");
        }
        page
    }

    fn is_older(&self, date: Option<NaiveDate>, days: i64) -> bool {
        date.is_some_and(|date| (self.today - date).num_days() > days)
    }

    fn setup(&mut self) -> Result<()> {
        let protocols =
            self.mind.list_pages("protocols")?.into_iter().map(|name| (format!("protocols/{name}.md"), 200));
        for (file, limit) in [("BOOT.md".to_owned(), 150), (CONFIG.into(), 100)].into_iter().chain(protocols) {
            let size = Size::in_lines(file.clone(), &self.read(&file), limit);
            if let Some(excess) = size.excess() {
                self.add(Topic::Size, &file, &format!("has {excess}"), "trim or split it");
            }
            self.sizes.push(size);
        }
        for file in scaffold::essentials().filter(|file| !self.mind.has(file)).collect::<Vec<_>>() {
            self.add(Topic::Broken, file, "is missing", "run `backchannel mind init`, which adds only what is missing");
        }
        if self.readable(scaffold::outdated(self.mind)).iter().any(|file| self.mind.has(file)) {
            let problem = "are from an earlier version, and may have an agent clear everyone's workspace";
            self.add(Topic::Setup, "BOOT.md and the protocols", problem, "run `backchannel mind upgrade`");
        }
        Ok(())
    }

    fn shelf(&mut self, shelf: &Shelf, facts: &Facts, last_used: &HashMap<String, NaiveDate>) -> Vec<Entry> {
        let page = self.read(&shelf.file());
        let entries = shelf.parse(&page);
        let size = Size::of(shelf, &page, entries.len());
        if let Some(excess) = size.excess() {
            self.add(Topic::Size, &size.file, &format!("has {excess}"), "archive its weakest entries");
            let mut weakest: Vec<_> = entries.iter().collect();
            weakest
                .sort_by_key(|it| (it.votes.unwrap_or(PROMOTE_ABOVE), it.touched.max(last_used.get(&it.id).copied())));
            let mut over = size.size - size.limit;
            for entry in weakest.into_iter().take_while(|entry| {
                let lines = if shelf.kind == Kind::Failure { entry.spans.len() } else { entry.lines(&page).len() };
                let freed =
                    if shelf.kind == Kind::Insight { 1 } else { lines + usize::from(shelf.kind == Kind::Pattern) };
                let is_needed = over > 0;
                over = over.saturating_sub(freed);
                is_needed
            }) {
                self.about(Topic::Size, entry, "is among the weakest in a full file", "archive it", &[Remedy::Archive]);
            }
        }
        self.sizes.extend(Some(size).filter(|_| !page.bytes().is_empty()));
        let name = format!("-{}-", names::slug(&shelf.name));
        let is_listed = |technology: &String| format!("-{}-", names::slug(technology)).contains(&name);
        if shelf.kind == Kind::Stack && !facts.stack.iter().any(is_listed) {
            let finding = self.add(
                Topic::Stale,
                &shelf.file(),
                "is about something that config.md's stack does not list",
                "list it there, or archive the file",
            );
            finding.remedies.push(Remedy::ArchiveFile(shelf.clone()));
        }
        entries
    }

    fn entry(
        &mut self,
        entry: &Entry,
        episodes: &[Episode],
        last_used: &HashMap<String, NaiveDate>,
        flags: Option<&Vec<&str>>,
    ) {
        let (is_insight, used) =
            (entry.shelf.kind == Kind::Insight, entry.touched.max(last_used.get(&entry.id).copied()));
        let review: &[fn(Entry) -> Remedy] = &[Remedy::Archive, Remedy::Keep];
        if let Some(unread) = &entry.illegible {
            let problem = format!("has {unread:?}, which can't be read");
            self.add(Topic::Setup, &entry.id, &problem, "write dates as YYYY-MM-DD, and votes as a whole number");
        }
        if let Some(tasks) = flags {
            let problem = format!("was loaded when these tasks failed: {}", tasks.join(", "));
            self.about(Topic::Suspect, entry, &problem, "compare it with their reflections", review);
        }
        if entry.spans.len() > 1 && !self.is_older(entry.touched, UNVOTED_DAYS) {
            let problem = format!("has happened {} times", entry.spans.len());
            self.about(Topic::Suspect, entry, &problem, "sharpen its trigger, or remove its cause", &[]);
        }
        match entry.votes {
            Some(votes) if votes < REMOVE_BELOW && votes::has_had_its_trial(entry, episodes) => self.about(
                Topic::Suspect,
                entry,
                &format!("has {votes} votes after ten tasks"),
                "remove it",
                &[Remedy::Archive],
            ),
            Some(votes @ ..0) => self.about(Topic::Suspect, entry, &format!("has {votes} votes"), "watch it", &[]),
            Some(0) if self.is_older(used, UNVOTED_DAYS - 1) => {
                self.about(Topic::Stale, entry, "has had no votes for 30 days", "keep or remove it", review)
            }
            Some(votes) if is_insight && votes > PROMOTE_ABOVE => {
                self.about(Topic::Growth, entry, &format!("has {votes} votes"), "promote it", &[Remedy::Promote])
            }
            _ => {}
        }
        if entry.unverified && (entry.added.is_none() || self.is_older(entry.added, UNVERIFIED_DAYS)) {
            let problem =
                entry.added.map_or("is unverified and undated".into(), |date| format!("is unverified since {date}"));
            self.about(Topic::Stale, entry, &problem, "verify or remove it", &[Remedy::Verify, Remedy::Archive]);
        }
        if let Some(used) = used.filter(|_| entry.shelf.kind == Kind::Pattern && self.is_older(used, UNUSED_DAYS - 1)) {
            self.about(Topic::Stale, entry, &format!("has no recorded use since {used}"), "keep or remove it", review);
        }
    }

    /// Pairs in one domain that share their words, while only one of them says "not".
    fn contradictions(&mut self, entries: &[Entry]) {
        let (mut lexicon, mut domains) = (Lexicon::default(), BTreeMap::<_, Vec<_>>::new());
        for entry in entries.iter().filter(|entry| entry.shelf.kind != Kind::Failure) {
            let domain = entry.domains.first().map(|domain| names::slug(domain));
            domains.entry(domain).or_default().push((entry, lexicon.gist(&entry.claim)));
        }
        for group in domains.values().map(|group| &group[group.len().saturating_sub(MOST_COMPARED)..]) {
            for (entry, gist) in group.iter().filter(|(_, gist)| gist.is_negated) {
                let opposed = group.iter().find(|(_, other)| !other.is_negated && gist.likeness(other) >= OPPOSED);
                if let Some((other, _)) = opposed {
                    let problem = format!("may contradict {}, which says {:?}", other.id, within(&other.claim, 200));
                    self.about(Topic::Contradiction, entry, &problem, "decide which holds", &[Remedy::Archive]);
                    self.findings
                        .last_mut()
                        .into_iter()
                        .for_each(|it| it.remedies.push(Remedy::Archive((*other).clone())));
                }
            }
        }
    }

    fn history(&mut self, tasks: &[Task]) {
        let episodes = Episode::parse(&self.read(EPISODES));
        let old = episodes.iter().filter(|episode| self.is_older(episode.date, EPISODE_DAYS)).count();
        if old > 0 {
            let problem = format!("has rows over {EPISODE_DAYS} days old: {old}");
            self.add(Topic::Stale, EPISODES, &problem, "archive them").remedies.push(Remedy::ArchiveEpisodes);
        }
        let mut undated =
            episodes.iter().filter(|it| it.date.is_none() && it.row.starts_with(|c: char| c.is_ascii_digit()));
        if let Some(first) = undated.next() {
            let problem = format!("has a row whose date can't be read: {}", first.row);
            self.add(Topic::Setup, EPISODES, &problem, "write dates as YYYY-MM-DD");
        }
        for task in tasks {
            let idle = self.mind.age(task.folder()).is_some_and(|age| age.as_secs() as i64 > IDLE_TASK_DAYS * 86_400);
            if crate::finishing::was_interrupted(self.mind, task) {
                self.add(Topic::Stale, task.folder(), "was cut short while finishing", "have an agent finish it again");
            } else if idle {
                self.add(
                    Topic::Stale,
                    task.folder(),
                    "has lain idle for two weeks",
                    "have an agent finish or abandon it",
                );
            }
        }
    }
}
