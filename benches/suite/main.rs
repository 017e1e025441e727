//! Times the built programs as their users call them, beside `node -e 0` in the same run.
//!
//! `cargo bench --bench suite -- NAME…` runs only the groups named.

mod brane;
mod charts;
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
mod web;

use report::Report;

type Group = fn(&mut Report);

#[rustfmt::skip]
const GROUPS: &[(&str, Group)] = &[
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

fn main() {
    let wanted: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let mut report = Report::new();
    for (name, group) in GROUPS.iter().filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| word == name)) {
        report.heading(name);
        group(&mut report);
    }
    report.finish();
}
