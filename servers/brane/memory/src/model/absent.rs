//! Stands in for the network and the download in a build without the feature `model`.

use std::io::Read;
use std::path::Path;

use backchannel_schema::{Result, refuse};
use backchannel_search::vectors::Vector;

pub struct Network;
pub struct Core;

impl Core {
    pub fn new(_is_background: bool) -> Self {
        Self
    }
}

impl Network {
    pub fn load(_: &Path, _: &Path) -> Result<Self> {
        refuse!("this build runs no model")
    }

    pub fn embed(&self, _: &Core, _: &str) -> Result<Vector> {
        refuse!("this build runs no model")
    }
}

pub fn open(_: &str) -> Result<impl Read + use<>, String> {
    Err::<std::io::Empty, _>("this build runs no model".into())
}
