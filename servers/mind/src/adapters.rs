//! The marked block that points an agent's own instructions file at the memory.

use std::path::Path;

use backchannel_schema::{Result, refuse, vocabulary};

use crate::Mind;
use crate::page::{Page, Role, Span};

const BEGIN: &str = "<!-- agent-mind:begin -->";
const END: &str = "<!-- agent-mind:end -->";
/// agent-mind knows an installed block by this heading, so it will not add a second.
const HEADING: &str = "## Agent Mind Memory System";
const TEXT: &str = include_str!("../templates/adapter.md");

const CURSOR_RULE: &str = ".cursor/rules/agent-mind.mdc";
/// Cursor applies a rule unasked only if its front matter says so.
const FRONT_MATTER: &str = "---\ndescription: Project memory\nalwaysApply: true\n---\n";

vocabulary! {
    /// Named for the file that it goes in.
    Adapter { ClaudeMd = "claude", AgentsMd = "agents", GeminiMd = "gemini", CursorRules = "cursor" }
}

impl Adapter {
    fn files(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeMd => &["CLAUDE.md"],
            Self::AgentsMd => &["AGENTS.md"],
            Self::GeminiMd => &["GEMINI.md"],
            Self::CursorRules => &[CURSOR_RULE, ".cursorrules"],
        }
    }

    /// Its file in `directory`, the one that holds the memory's folder.
    pub fn file(self, directory: &Path) -> &'static str {
        self.files().iter().find(|file| directory.join(file).is_file()).unwrap_or(&self.files()[0])
    }

    /// Whether the project shows signs of this agent.
    pub fn is_in_use(self, directory: &Path) -> bool {
        directory.join(self.file(directory)).exists()
            || (self == Self::CursorRules && directory.join(".cursor").is_dir())
    }

    pub fn is_installed(self, directory: &Path) -> Result<bool> {
        Ok(block(&Mind::at(directory)?.read(self.file(directory))?, self.file(directory))?.is_some())
    }

    /// Adds the block, or renews it where it stands. Returns whether the file changed.
    pub fn install(self, directory: &Path) -> Result<bool> {
        let (project, file) = (Mind::at(directory)?, self.file(directory));
        let project = project.lock()?;
        let mut page =
            if file == CURSOR_RULE && !project.has(file) { Page::new(FRONT_MATTER) } else { project.read(file)? };
        let (before, end) = (page.bytes().to_vec(), page.text().len());
        let text = format!("{BEGIN}\n{HEADING}\n{TEXT}{END}");
        page.edit([match (block(&page, file)?, page.lines().last()) {
            (Some(span), _) => (span, text),
            (None, None) => (end..end, text + "\n"),
            // The file ends as it did, with or without a line ending, so that removal can restore it exactly.
            (None, Some(last)) if last.next == last.span.end => (end..end, format!("\n\n{text}")),
            (None, Some(_)) => (end..end, format!("\n{text}\n")),
        }]);
        if page.bytes() == before { Ok(false) } else { project.write(file, page.bytes()).map(|()| true) }
    }

    /// Takes the block out, and the file with it if nothing else is there. Returns the files that had one.
    pub fn remove(self, directory: &Path) -> Result<Vec<&'static str>> {
        let (project, mut changed) = (Mind::at(directory)?, Vec::new());
        let project = project.lock()?;
        for file in self.files() {
            let mut page = project.read(file)?;
            let Some(span) = block(&page, file)? else { continue };
            let above = |start| page.lines().iter().find(|line| line.next == start);
            let gap = above(span.start).filter(|line| line.span.is_empty());
            let start = gap.map_or(span.start, |line| line.span.start);
            let end = page.lines().iter().find(|line| line.span.end == span.end).map_or(span.end, |line| line.next);
            // A block with no line ending after it was added to a file that had none.
            let start = above(start).filter(|_| end == span.end).map_or(start, |line| line.span.end);
            page.edit([(start..end, "")]);
            if ["", FRONT_MATTER].contains(&page.text()) && !directory.join(file).is_symlink() {
                project.delete(file)?;
            } else {
                project.write(file, page.bytes())?;
            }
            changed.push(*file);
        }
        Ok(changed)
    }
}

/// Where our block is, or the unmarked one that agent-mind wrote.
fn block(page: &Page, file: &str) -> Result<Option<Span>> {
    let lines = page.lines();
    let find = |text, from: usize| {
        (from..lines.len()).find(|&at| lines[at].role != Role::Code && page.at(&lines[at]).trim() == text)
    };
    let (first, last) = match (find(BEGIN, 0), find(HEADING, 0)) {
        (Some(first), _) => match find(END, first) {
            Some(last) => (first, last),
            None => refuse!("{file} has `{BEGIN}` but no `{END}` after it; put that back, or delete the block by hand"),
        },
        (None, Some(first)) => {
            let is_its = |line: &str| line.contains(".agent-mind/") || line.contains("Agent Mind");
            (first, first + lines[first + 1..].iter().take(5).take_while(|line| is_its(page.at(line))).count())
        }
        (None, None) => return Ok(None),
    };
    Ok(Some(lines[first].span.start..lines[last].span.end))
}
