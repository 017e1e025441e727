use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use backchannel_schema::{Error, Result, WholeFile};

const MARK: &str = "\u{feff}";

/// A file as it is and as it should be. `None` is no file.
#[derive(Debug)]
pub struct Change {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
    /// For a file that is wholly ours, the folder that we made for it. Such a file needs no backup.
    pub(super) own_folder: Option<PathBuf>,
}

impl Change {
    /// Reads a file, with no change yet.
    pub(super) fn of(path: &Path) -> Result<Self> {
        let before = match fs::read_to_string(path) {
            Ok(text) => Some(text),
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(Error::file(path, error)),
        };
        Ok(Self { path: path.into(), after: before.clone(), before, own_folder: None })
    }

    pub(super) fn differs(&self) -> bool {
        self.before != self.after
    }

    pub fn skill_folder(&self) -> Option<&Path> {
        self.own_folder.as_deref()
    }

    pub fn is_skill(&self) -> bool {
        self.own_folder.is_some()
    }

    /// The text to parse: with no byte order mark, and plain line ends.
    pub(super) fn text(&self) -> String {
        let text = self.after.as_deref().unwrap_or_default().trim_start_matches(MARK);
        if self.uses_crlf() { text.replace("\r\n", "\n") } else { text.into() }
    }

    /// Sets the new text, in the file's own style. A file that is left with nothing in it is removed.
    pub(super) fn set_text(&mut self, text: String) {
        if text != self.text() {
            let mark = if self.before.as_ref().is_some_and(|text| text.starts_with(MARK)) { MARK } else { "" };
            let is_empty = ["", "{}"].contains(&&*text.split_whitespace().collect::<String>());
            let text = if self.uses_crlf() { text.replace('\n', "\r\n") } else { text };
            self.after = (!is_empty || self.path.is_symlink()).then(|| format!("{mark}{text}"));
        }
    }

    pub(super) fn unparsable(&self, why: impl std::fmt::Display) -> Error {
        Error::file(&self.path, format!("{}. Mend it and try again; nothing was changed", why.to_string().trim_end()))
    }

    fn uses_crlf(&self) -> bool {
        let text = self.before.as_deref().unwrap_or_default();
        text.contains('\n') && text.matches('\n').count() == text.matches("\r\n").count()
    }

    /// Where the file's last contents are kept, if they are.
    pub fn backup(&self) -> Option<PathBuf> {
        (self.before.is_some() && !self.is_skill()).then(|| self.path.with_added_extension("backchannel-backup"))
    }

    /// Writes the file in one step, through any link and with the permissions that it had.
    pub fn apply(&self) -> Result<()> {
        if Self::of(&self.path)?.before != self.before {
            return Err(Error::file(&self.path, "another program changed it just now; try again"));
        }
        let real = self.path.canonicalize().or_else(|_| Ok(self.path.with_file_name(fs::read_link(&self.path)?)));
        let real = real.unwrap_or_else(|_: std::io::Error| self.path.clone());
        let permissions = fs::metadata(&real).ok().map(|file| file.permissions());
        let write = |path: &Path, text: &str| -> std::io::Result<()> {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            WholeFile::replacing(path).fill(|file| {
                permissions.iter().try_for_each(|permissions| file.set_permissions(permissions.clone()))?;
                file.write_all(text.as_bytes())
            })
        };
        if let Some((backup, before)) = self.backup().zip(self.before.as_ref()) {
            write(&backup, before).map_err(|error| Error::file(&backup, error))?;
        }
        match &self.after {
            Some(after) => write(&real, after),
            None => fs::remove_file(&self.path).map(|()| self.remove_empty_folders()),
        }
        .map_err(|error| Error::file(&self.path, error))
    }

    fn remove_empty_folders(&self) {
        let is_ours = |folder: &&Path| self.own_folder.as_ref().is_some_and(|own| folder.starts_with(own));
        let _ = self.path.ancestors().skip(1).take_while(is_ours).try_for_each(fs::remove_dir);
    }
}
