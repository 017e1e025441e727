//! The files that the console may show: those inside a narrative's fold, after every link has been followed.

use std::path::{Component, Path, PathBuf};

use backchannel_brane_server::narratives::Narrative;
use backchannel_hosts::Project;
use backchannel_schema::{Result, refuse};
use backchannel_text::clip;

pub struct Fold {
    /// With links resolved.
    root: PathBuf,
}

impl Fold {
    /// The worktree that the agent ran in, or else the repository's main one.
    pub fn of(narrative: &Narrative) -> Result<Self> {
        let Some(fold) = narrative.fold.as_deref().map(Path::new).filter(|fold| fold.is_absolute()) else {
            refuse!("No directory was recorded for {}, so it has no files to show.", narrative.id)
        };
        let worked_in = narrative.cwd.as_deref().map(|cwd| Project::containing(Path::new(cwd)));
        Self::at(worked_in.as_ref().filter(|project| project.repository == fold).map_or(fold, |project| &project.root))
    }

    pub fn at(root: &Path) -> Result<Self> {
        // A client that starts its servers in `/` has named no project.
        match root.canonicalize().ok().filter(|root| root.is_dir() && root.parent().is_some()) {
            Some(root) => Ok(Self { root }),
            None => refuse!("{} is gone, or is not a project's directory.", root.display()),
        }
    }

    pub fn name(&self) -> String {
        self.root.file_name().unwrap_or_default().to_string_lossy().into()
    }

    /// The real path of a file or folder. What lies outside gets the same refusal as what does not exist.
    pub fn find(&self, path: &str) -> Result<PathBuf> {
        // On Windows, merely resolving `\\server\share` would contact that server.
        let is_relative = Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
        let real = is_relative.then(|| self.root.join(path).canonicalize().ok()).flatten();
        match real.filter(|real| real.starts_with(&self.root) && (real.is_file() || real.is_dir())) {
            Some(real) => Ok(real),
            None => refuse!("There is no file {:?} inside {}.", clip(path, 200), self.name()),
        }
    }
}

/// Where `link` leads from `folder`, both relative to a fold. `None` if it is absolute or climbs out.
pub fn join(folder: &str, link: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in folder.split('/').chain(link.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            name => names.push(name),
        }
    }
    (!link.starts_with('/')).then(|| names.join("/"))
}

/// The folder that holds `path`.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub fn is_markdown(path: &str) -> bool {
    mime_guess::from_path(path).first().is_some_and(|kind| kind.subtype().as_str().ends_with("markdown"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_resolves_against_its_folder_and_never_leaves_the_fold() {
        assert_eq!(join("docs/guide", "../img/./a.png").as_deref(), Some("docs/img/a.png"));
        assert_eq!(join("", "src//lib.rs").as_deref(), Some("src/lib.rs"));
        for link in ["/etc/passwd", "../../x", "a/../../../docs/x"] {
            assert_eq!(join("docs", link), None, "{link}");
        }
    }
}
