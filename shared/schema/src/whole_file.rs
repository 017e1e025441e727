//! Writing a file so that it appears whole or not at all.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// A file that is written under another name, synced, and then given its own. A link at that name is not followed.
pub struct WholeFile<'a> {
    path: &'a Path,
    replaces: bool,
    is_private: bool,
}

impl<'a> WholeFile<'a> {
    /// For its owner alone. Writing fails with [`io::ErrorKind::AlreadyExists`] if the name is taken.
    pub fn new(path: &'a Path) -> Self {
        Self { path, replaces: false, is_private: true }
    }

    /// The same, in place of any file of that name.
    pub fn replacing(path: &'a Path) -> Self {
        Self { replaces: true, ..Self::new(path) }
    }

    /// As readable as any new file would be.
    pub fn for_sharing(self) -> Self {
        Self { is_private: false, ..self }
    }

    pub fn write(self, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        self.fill(|file| file.write_all(bytes.as_ref()))
    }

    pub fn fill<T>(self, fill: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        #[cfg_attr(not(unix), allow(unused_mut))]
        let mut builder = tempfile::Builder::new();
        if !self.is_private {
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        }
        // Only the kind of error, since its text would name a file that the person never sees.
        let mut draft = builder.tempfile_in(self.path.with_file_name("")).map_err(|error| error.kind())?;
        let value = fill(draft.as_file_mut())?;
        draft.as_file().sync_all()?;
        if self.replaces { draft.persist(self.path) } else { draft.persist_noclobber(self.path) }?;
        Ok(value)
    }
}
