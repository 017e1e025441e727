//! What holds across all the programs.

mod arguments;
mod catalogue;
mod layers;
mod switch;

use backchannel_schema::databases;
use backchannel_testkit::World;

pub const SERVERS: [&str; 8] = ["ledger", "charts", "messages", "brane", "mind", "desk", "dwelling", "claudio"];

pub fn switch_all_on(world: &World) {
    for name in ["dwelling", "desk"] {
        std::fs::create_dir_all(world.home.join(name)).unwrap();
        world.configure(&format!("{name}.path"), world.home.join(name).to_str().unwrap());
    }
    for key in ["dwelling.enabled", "mailbox.enabled", "share.enabled", "brane.capture"] {
        world.configure(key, "true");
    }
    world.cli(&["mind", "init", "--yes"]);
}

/// SQLite's own check of each database that is there.
pub fn assert_sound(world: &World) {
    for database in databases::ALL.iter().filter(|database| world.data.join(database.file).exists()) {
        let verdict: String =
            world.database(database.file).query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
        assert_eq!(verdict, "ok", "{}", database.file);
    }
}
