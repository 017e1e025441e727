//! `install`, `uninstall`, `upgrade` and `doctor`, on settings as people keep them.

mod files;
mod upkeep;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use backchannel_testkit::World;
use serde_json::Value;

/// Each file under HOME but our backups, by its path from there.
fn files(world: &World) -> BTreeMap<String, Vec<u8>> {
    let name = |path: &Path| path.strip_prefix(&world.home).unwrap().to_str().unwrap().to_owned();
    let all = backchannel_testkit::files_under(&world.home).into_iter();
    let all = all.map(|path| (name(&path), fs::read(path).unwrap()));
    all.filter(|(name, _)| !name.ends_with(".backchannel-backup")).collect()
}

fn read(world: &World, path: &str) -> String {
    fs::read_to_string(world.home.join(path)).unwrap()
}

fn read_json(world: &World, path: &str) -> Value {
    serde_json::from_str(&read(world, path)).unwrap()
}
