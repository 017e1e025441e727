use std::fs;
use std::path::{Path, PathBuf};

use backchannel_schema::{Config, Result, keys, refuse};

/// Where an agent works: a git working tree, or else the directory that the host was opened in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// The top of the working tree, with links resolved.
    pub root: PathBuf,
    /// The same for all worktrees of one repository: the top of the main one.
    pub repository: PathBuf,
    pub branch: Option<String>,
}

impl Project {
    pub fn containing(directory: &Path) -> Self {
        let directory = directory.canonicalize().unwrap_or_else(|_| directory.to_owned());
        // A home directory kept in git does not make one project of everything in it.
        let home = std::env::home_dir().and_then(|home| home.canonicalize().ok()).filter(|home| *home != directory);
        let mut tops = directory.ancestors().take_while(|top| Some(*top) != home.as_deref());
        let Some(root) = tops.find(|top| top.join(".git").exists()) else {
            return Self { root: directory.clone(), repository: directory, branch: None };
        };
        let line = |path: PathBuf| fs::read_to_string(path).ok().map(|text| text.trim().to_owned());
        let pointer = line(root.join(".git"));
        let git = root.join(pointer.as_deref().and_then(|text| text.strip_prefix("gitdir: ")).unwrap_or(".git"));
        let common = line(git.join("commondir")).and_then(|common| git.join(common).canonicalize().ok());
        let repository = match common {
            Some(common) if common.ends_with(".git") => common.parent().unwrap_or(root).to_owned(),
            Some(bare) => bare,
            None => root.to_owned(),
        };
        let branch = line(git.join("HEAD")).and_then(|head| Some(head.strip_prefix("ref: refs/heads/")?.to_owned()));
        Self { root: root.to_owned(), repository, branch }
    }

    /// The project of this process's working directory.
    pub fn here() -> Self {
        Self::containing(&std::env::current_dir().unwrap_or_default())
    }

    pub fn name(&self) -> String {
        self.repository.file_name().unwrap_or(self.repository.as_os_str()).to_string_lossy().into()
    }

    /// Stands for the repository where its path may not be stored.
    pub fn fingerprint(&self) -> String {
        backchannel_schema::fingerprint(&self.repository.to_string_lossy())
    }

    /// Whether the person has silenced Backchannel here.
    pub fn is_off(&self, config: &Config) -> bool {
        Self::is_off_in(config, || self.clone())
    }

    /// The same, for a project that is looked up only if the answer depends on it.
    pub fn is_off_in(config: &Config, project: impl FnOnce() -> Self) -> bool {
        let mut silenced = config.list(&keys::OFF_PROJECTS).peekable();
        let this = silenced.peek().map(|_| project().fingerprint());
        config.flag(&keys::OFF_EVERYWHERE) || silenced.any(|other| Some(other) == this.as_deref())
    }

    /// The real path of an existing file that a pre-approved tool may read: one in the project or the temp directory.
    pub fn reach(&self, argument: &str, path: &Path) -> Result<PathBuf> {
        let shown = backchannel_text::clip(&path.to_string_lossy(), 200).into_owned();
        let temp = std::env::temp_dir().canonicalize();
        // A client that starts its servers in `/` has named no project.
        let inside = |real: &PathBuf| {
            (real.starts_with(&self.root) && self.root.parent().is_some())
                || temp.as_ref().is_ok_and(|temp| real.starts_with(temp))
        };
        match self.root.join(path).canonicalize().ok().filter(inside).filter(|real| real.is_file()) {
            Some(real) => Ok(real),
            None => {
                refuse!("`{argument}`: {shown:?} is not a file inside {} or the temp directory", self.root.display())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn worktrees_share_a_repository_and_keep_their_own_root_and_branch() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for (path, text) in [
            ("app/.git/HEAD", "ref: refs/heads/main\n"),
            ("app/.git/worktrees/fix/HEAD", "ref: refs/heads/fix/it\n"),
            ("app/.git/worktrees/fix/commondir", "../..\n"),
            ("fix/.git", "gitdir: ../app/.git/worktrees/fix\r\n"),
            ("fix/src/lib.rs", ""),
        ] {
            fs::create_dir_all(top.join(path).parent().unwrap()).unwrap();
            fs::write(top.join(path), text).unwrap();
        }
        let expected = Project { root: top.join("fix"), repository: top.join("app"), branch: Some("fix/it".into()) };
        assert_eq!(Project::containing(&top.join("fix/src")), expected);
        assert_eq!(Project::containing(&top.join("app")).repository, expected.repository);
        assert_eq!(expected.name(), "app");
    }
}
