//! Times the built programs as their users call them, beside `node -e 0` in the same run.
//!
//! `cargo bench --bench suite -- NAME…` runs only the groups named. A run of all of them, or one that names `coverage`,
//! fails if a tool, a command, a hook event or a page has no case.
//! `BENCH_SCALE=100` divides the data and the repeats by 100, to try the cases without measuring anything.

mod brane;
mod charts;
mod cost;
mod coverage;
mod custody;
mod desk;
mod diagrams;
mod export;
mod keepsakes;
mod ledger;
mod memory;
mod messages;
mod mind;
mod moving_in;
mod overview;
mod report;
mod sizes;
mod web;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::Instant;

use report::Report;

type Group = fn(&mut Report);

#[rustfmt::skip]
const GROUPS: &[(&str, Group)] = &[
    ("cost", cost::run),
    ("ledger", ledger::run),
    ("charts", charts::run),
    ("diagrams", diagrams::run),
    ("brane", brane::run),
    ("memory", memory::run),
    ("mind", mind::run),
    ("messages", messages::run),
    ("keepsakes", keepsakes::run),
    ("moving_in", moving_in::run),
    ("web", web::run),
    ("desk", desk::run),
    ("export", export::run),
    ("overview", overview::run),
    ("custody", custody::run),
];

fn main() -> ExitCode {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|word| word == name);
    let (mut report, mut faults) = (Report::new(), Vec::new());
    for (name, group) in GROUPS.iter().filter(|(name, _)| is_wanted(name)) {
        report.heading(name);
        let start = Instant::now();
        // One broken case must not cost the rest of a long run.
        if catch_unwind(AssertUnwindSafe(|| group(&mut report))).is_err() {
            faults.push(format!("the group {name} broke off"));
        }
        eprintln!("({name} took {} s)", start.elapsed().as_secs());
    }
    sizes::clear();
    report.finish();
    if is_wanted("coverage") {
        faults.extend(coverage::untimed().iter().map(|name| format!("the {name} has no case")));
    }
    faults.iter().for_each(|fault| eprintln!("error: {fault}"));
    if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
