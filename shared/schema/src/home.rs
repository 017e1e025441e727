use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// The data directory. Naming it creates nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home(PathBuf);

impl Home {
    /// The variable that moves the data directory.
    pub const VARIABLE: &str = "BACKCHANNEL_HOME";

    /// The directory that [`Home::VARIABLE`] names, else `~/.backchannel`.
    pub fn from_env() -> Self {
        Self::chosen().unwrap_or_else(Self::usual)
    }

    pub fn usual() -> Self {
        Self(std::env::home_dir().unwrap_or_default().join(".backchannel"))
    }

    /// The directory that [`Home::VARIABLE`] names, if it is set.
    pub fn chosen() -> Option<Self> {
        std::path::absolute(std::env::var_os(Self::VARIABLE)?).ok().map(Self)
    }

    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.join(name)
    }

    /// Creates the directory, for its owner alone.
    pub fn create(&self) -> Result<()> {
        create_private(&self.0)
    }

    /// Creates a folder inside the directory, and returns its path.
    pub fn folder(&self, name: impl AsRef<Path>) -> Result<PathBuf> {
        let path = self.join(name);
        create_private(&path).map(|()| path)
    }
}

fn create_private(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(|error| Error::file(path, error))
}
