//! Creating the folder, and bringing its instructions up to date. Neither touches what was learned.

use std::path::Path;

use backchannel_schema::{Error, Problems, Result, Stamp, refuse};
use backchannel_text::one_line;
use chrono::NaiveDate;

use crate::entries::{INSIGHTS, Kind, Shelf};
use crate::facts::{CONFIG, Facts};
use crate::folder::Locked;
use crate::history::{EPISODES, KNOWLEDGE_LOG, LOAD_LOG, MAINTENANCE_LOG, OLD_EPISODES, REFLECTIONS};
use crate::names::{self, DOMAINS, STACK};
use crate::page::{Page, field};
use crate::{FOLDER, Mind};

/// The version of BOOT.md and the protocols. It carries on from agent-mind's 1.x.
pub const VERSION: &str = "2.0.0";
/// Each of those files names its version after this.
const MARK: &str = "<!-- backchannel mind protocols ";

macro_rules! templates {
    ($($file:expr => $source:literal),+ $(,)?) => { &[$(($file, include_str!(concat!("../templates/", $source)))),+] };
}

/// What `upgrade` replaces.
const INSTRUCTIONS: &[(&str, &str)] = templates! {
    "BOOT.md" => "BOOT.md",
    "protocols/workflow.md" => "protocols/workflow.md",
    "protocols/memory-ops.md" => "protocols/memory-ops.md",
    "protocols/quality-gate.md" => "protocols/quality-gate.md",
    "protocols/compaction.md" => "protocols/compaction.md",
    "protocols/maintenance.md" => "protocols/maintenance.md",
};

/// What belongs to the project from the moment that it is written.
const STARTERS: &[(&str, &str)] = templates! {
    "README.md" => "README.md",
    ".gitignore" => "gitignore",
    INSIGHTS => "insights.md",
    "knowledge/domains/_template/patterns.md" => "patterns.md",
    "knowledge/domains/_template/failures/_index.md" => "failures.md",
    "knowledge/stack/_template.md" => "stack.md",
    EPISODES => "episodes.md",
    REFLECTIONS => "reflections.md",
    MAINTENANCE_LOG => "maintenance-log.md",
};

/// Git keeps both sides' lines in these. Entries span several lines, so their files are merged in the usual way.
const MERGE_RULES: [&str; 2] = ["history/**/*.md merge=union", "knowledge/domains/*/failures/*.md merge=union"];

/// The answers that go into `config.md`.
#[derive(Debug, Default)]
pub struct Answers {
    pub name: String,
    pub description: String,
    pub agent: String,
    pub domains: Vec<String>,
    pub stack: Vec<String>,
}

/// Whether `init` would have any use for [`Answers`].
pub fn wants_answers(directory: &Path) -> bool {
    directory.join(FOLDER).join(CONFIG).symlink_metadata().is_err()
}

/// Creates what is missing of the folder in `directory`, and changes nothing that is there. Returns the new files.
pub fn init(directory: &Path, answers: &Answers, today: NaiveDate) -> Result<Vec<String>> {
    let config = answers.config(today)?;
    let root = directory.join(FOLDER);
    std::fs::create_dir_all(&root).map_err(|error| Error::file(&root, error))?;
    let mind = Mind::at(&root)?;
    let (mind, mut created) = (mind.lock()?, Vec::new());
    let mut create =
        |file: &str, text: &str| mind.create(file, text).map(|is_new| created.extend(is_new.then(|| file.to_owned())));
    for (file, text) in INSTRUCTIONS.iter().chain(STARTERS) {
        create(file, text)?;
    }
    create(CONFIG, &config)?;
    create("VERSION.md", &format!("# Version\n\n- **Installed version:** {VERSION}\n- **Installed on:** {today}\n"))?;
    create("workspace/.gitkeep", "")?;
    create(".gitattributes", &(MERGE_RULES.join("\n") + "\n"))?;
    let existing = mind.list(DOMAINS)?;
    for name in Facts::read(&mind)?.domains.iter().chain(&answers.domains) {
        let Ok(domain) = names::among(&existing, "domains", name) else { continue };
        for file in [Kind::Pattern, Kind::Failure].map(|kind| Shelf::new(kind, &domain).file()) {
            create(&file, &blank(&file))?;
        }
    }
    Ok(created)
}

impl Answers {
    fn config(&self, today: NaiveDate) -> Result<String> {
        let mut problems = Problems::default();
        for (argument, text) in [("name", &self.name), ("description", &self.description), ("agent", &self.agent)] {
            if !text.trim().is_empty() {
                problems.check_text(argument, text, 2000);
            }
        }
        problems.into_result()?;
        let list = |argument, names: &[String]| -> Result<String> {
            names.iter().map(|name| names::checked(argument, name).map(|_| format!("- {}\n", one_line(name)))).collect()
        };
        let [name, description, agent] = [&self.name, &self.description, &self.agent].map(|text| one_line(text));
        let (domains, stack) = (list("domains", &self.domains)?, list("stack", &self.stack)?);
        Ok(format!(
            include_str!("../templates/config.md"),
            name = name,
            description = description,
            today = today,
            domains = domains,
            stack = stack,
            agent = agent
        ))
    }
}

/// What a file holds before its first entry.
pub(crate) fn blank(file: &str) -> String {
    let starter = |file: &str| STARTERS.iter().find(|(name, _)| *name == file).map(|(_, text)| *text);
    let log = |title, format| format!("# {title}\n\n**Format:** `{format}`\n\n");
    match file {
        LOAD_LOG => log("Patterns that each task loaded", "date | task | ids"),
        KNOWLEDGE_LOG => log("Changes to knowledge", "date | change | id | task"),
        OLD_EPISODES => log("Archived episodes", "date | domains | outcome | task | summary"),
        _ if file.ends_with("/_archive.md") => String::new(),
        _ if let Some((domain, rest)) = file.strip_prefix(DOMAINS).and_then(|rest| rest[1..].split_once('/')) => {
            starter(&format!("{DOMAINS}/_template/{rest}")).unwrap_or_default().replace("[Domain]", domain)
        }
        _ if let Some(name) = file.strip_prefix(STACK) => format!("# {}\n", name[1..].trim_end_matches(".md")),
        _ => starter(file).unwrap_or_default().into(),
    }
}

/// Gives a folder that agent-mind made the rules that let two branches' episodes merge.
pub(crate) fn let_branches_merge(mind: &Locked) -> Result<()> {
    mind.add_rows(".gitattributes", &MERGE_RULES.map(Into::into))
}

/// The files without which the folder does not work.
pub(crate) fn essentials() -> impl Iterator<Item = &'static str> {
    INSTRUCTIONS.iter().map(|(file, _)| *file).chain([CONFIG])
}

fn numbers(version: &str) -> Vec<u64> {
    version.trim_start_matches('v').split(['.', ' ', '-']).map_while(|part| part.parse().ok()).collect()
}

fn marked_version(page: &Page) -> Vec<u64> {
    numbers(page.text().split_once(MARK).unwrap_or_default().1)
}

/// The newest version that the folder claims to be, if that is past ours.
fn newer_version(mind: &Mind) -> Result<Option<String>> {
    let manifest = mind.read("VERSION.md")?;
    let installed = field(&manifest.fields(manifest.lines()), &["Installed version"]).map(|it| numbers(it.value));
    let newest = marked_version(&mind.read("BOOT.md")?).max(installed.unwrap_or_default());
    Ok((newest > numbers(VERSION)).then(|| newest.iter().map(u64::to_string).collect::<Vec<_>>().join(".")))
}

/// The instructions that are missing or older than ours. One of our version is left as it is, edited or not.
pub(crate) fn outdated(mind: &Mind) -> Result<Vec<&'static str>> {
    let mut files = Vec::new();
    if newer_version(mind)?.is_none() {
        for (file, _) in INSTRUCTIONS {
            files.extend((marked_version(&mind.read(file)?) < numbers(VERSION)).then_some(*file));
        }
    }
    Ok(files)
}

/// Replaces the outdated instructions. Returns them, and the folder that holds the old ones, if there were any.
pub fn upgrade(mind: &Mind, now: Stamp) -> Result<(Vec<&'static str>, Option<String>)> {
    let mind = mind.lock()?;
    if let Some(newer) = newer_version(&mind)? {
        refuse!("the folder is at version {newer}, which is newer than this program's {VERSION}; nothing was changed");
    }
    let files = outdated(&mind)?;
    let backup = names::unused(&format!("_backups/{}", now.local().format("%Y-%m-%d")), |folder| mind.has(folder));
    for file in files.iter().filter(|file| mind.has(file)) {
        mind.write(&format!("{backup}/{file}"), mind.read(file)?.bytes())?;
    }
    for (file, text) in INSTRUCTIONS.iter().filter(|(file, _)| files.contains(file)) {
        mind.write(file, text.replace('\n', mind.read(file)?.newline()))?;
    }
    Ok((files, Some(backup).filter(|backup| mind.has(backup))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_instruction_carries_the_current_version() {
        for (file, text) in INSTRUCTIONS {
            assert_eq!(marked_version(&Page::new(*text)), numbers(VERSION), "{file}");
        }
    }
}
