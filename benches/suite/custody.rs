use backchannel_testkit::World;

use crate::report::{Report, Target};

pub fn run(report: &mut Report) {
    for (size, entries, runs) in [("new", 1, 10), ("large", 1_000_000, 1)] {
        let (world, other) = (World::new(), World::new());
        crate::ledger::seed(&world, entries);
        let file = |run: usize| world.temp.join(format!("{run}.zip")).to_str().unwrap().to_owned();
        report
            .time(&format!("backchannel backup, {size}"), Target::None, runs, |run| world.cli(&["backup", &file(run)]));
        report.time(&format!("backchannel restore, {size}"), Target::None, runs, |run| {
            other.cli(&["restore", &file(run), "--yes"])
        });
        report
            .time(&format!("backchannel redact, {size}"), Target::None, runs, |_| world.cli(&["redact", "1", "--yes"]));
    }
}
