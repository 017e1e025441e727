//! The texts in `skills/` and `conventions/`, compiled in. One copy of each serves the installer, the MCP resources and
//! the hook.

use std::path::Path;

use include_dir::{Dir, include_dir};

static SKILLS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../skills");
static CONVENTIONS: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../conventions");

/// The skill that holds the core practice. The reference documents are installed inside it.
pub const CORE: &str = "self-expression";

#[derive(Clone, Copy, Debug)]
pub struct Document {
    pub id: &'static str,
    /// The whole file, front matter included.
    pub text: &'static str,
}

impl Document {
    /// The text after the front matter.
    pub fn body(&self) -> &'static str {
        let after = self.text.strip_prefix("---").and_then(|rest| rest.split_once("\n---"));
        after.map_or(self.text, |(_, body)| body.trim_start())
    }

    /// The `description` of the front matter, else the title.
    pub fn summary(&self) -> &'static str {
        let line = |prefix| self.text.lines().find_map(|line| line.strip_prefix(prefix));
        line("description: ").or_else(|| line("# ")).unwrap_or(self.id)
    }

    /// What stands between the title and the first section.
    pub fn lead(&self) -> &'static str {
        let after_title = self.body().split_once('\n').map_or("", |(_, rest)| rest);
        after_title.split("\n## ").next().unwrap_or_default().trim()
    }
}

/// Each `skills/<id>/SKILL.md`.
pub fn skills() -> impl Iterator<Item = Document> {
    SKILLS
        .dirs()
        .filter_map(|folder| document(folder.path(), folder.get_file(folder.path().join("SKILL.md"))?.contents()))
}

pub fn skill(id: &str) -> Option<Document> {
    skills().find(|skill| skill.id == id)
}

/// Each `conventions/<id>.md`.
pub fn references() -> impl Iterator<Item = Document> {
    documents_in(&CONVENTIONS)
}

/// Each `conventions/protocols/<id>.md`.
pub fn protocols() -> impl Iterator<Item = Document> {
    CONVENTIONS.get_dir("protocols").into_iter().flat_map(documents_in)
}

fn documents_in(folder: &'static Dir) -> impl Iterator<Item = Document> {
    folder.files().filter_map(|file| document(file.path(), file.contents()))
}

fn document(path: &'static Path, bytes: &'static [u8]) -> Option<Document> {
    Some(Document { id: path.file_stem()?.to_str()?, text: str::from_utf8(bytes).ok()? })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_skill_has_the_front_matter_that_hosts_need() {
        assert!(skill(CORE).is_some());
        for skill in skills() {
            assert!(skill.text.starts_with(&format!("---\nname: {}\ndescription: ", skill.id)), "{}", skill.id);
            assert!(!skill.summary().contains(": "), "{}: a colon makes the front matter invalid YAML", skill.id);
            assert!(skill.body().starts_with("# "), "{}", skill.id);
        }
    }
}
