use std::collections::HashMap;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::coverage;

/// A case is not repeated past this, so that a whole run stays within minutes.
const CASE_LIMIT: Duration = Duration::from_secs(1);
const FEWEST_RUNS: usize = 3;

/// What a case's median must not exceed.
#[derive(Clone, Copy)]
pub enum Target {
    None,
    Millis(f64),
    /// One over this many of `node -e 0`.
    NodeOver(f64),
    /// On the large data directory, 5 ms or three times the group's case that has `empty` for `large` in its name.
    AsEmpty,
}

/// Prints each case as a row of a markdown table.
pub struct Report {
    node: f64,
    /// Of the present group's cases.
    medians: HashMap<String, f64>,
    missed: Vec<String>,
}

/// A number of rows, bytes or runs, divided by `BENCH_SCALE`.
pub fn scaled(count: usize) -> usize {
    count.div_ceil(std::env::var("BENCH_SCALE").map_or(1, |scale| scale.parse().expect("BENCH_SCALE is a number")))
}

/// The milliseconds that `work` takes.
pub fn millis<T>(work: impl FnOnce() -> T) -> f64 {
    coverage::count_as_timed(|| {
        let start = Instant::now();
        std::hint::black_box(work());
        start.elapsed().as_secs_f64() * 1000.0
    })
}

/// The memory that a process shares with no other and no file (Linux).
pub fn private_megabytes(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse().ok());
    kilobytes.unwrap_or(f64::NAN) / 1024.0
}

pub fn percentile(samples: &mut [f64], share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

impl Report {
    pub fn new() -> Self {
        // In a cleared environment, like our programs: NODE_EXTRA_CA_CERTS alone can triple its start.
        let mut node = Command::new("node");
        node.args(["-e", "0"]).env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        let run_node = |_| millis(|| node.status().expect("node is the baseline"));
        let node = percentile(&mut (0..scaled(100)).map(run_node).collect::<Vec<_>>(), 0.5);
        println!("Baseline: `node -e 0` takes {node:.1} ms.");
        Self { node, medians: HashMap::new(), missed: Vec::new() }
    }

    pub fn heading(&mut self, group: &str) {
        self.medians.clear();
        println!("\n| {group} | Median ms | p99 ms | Runs | Of Node | Target |\n|---|--:|--:|--:|--:|---|");
    }

    /// Times up to `runs` calls of `work`, which is given the run's number.
    pub fn time<T>(&mut self, case: &str, target: Target, runs: usize, mut work: impl FnMut(usize) -> T) {
        let (start, usual) = (Instant::now(), scaled(runs));
        let wanted = (0..runs).take_while(|run| *run < FEWEST_RUNS || (*run < usual && start.elapsed() < CASE_LIMIT));
        self.samples(case, target, wanted.map(|run| millis(|| work(run))).collect());
    }

    /// Reports times, in milliseconds, that the caller took.
    pub fn samples(&mut self, case: &str, target: Target, mut samples: Vec<f64>) {
        let (median, p99) = (percentile(&mut samples, 0.5), percentile(&mut samples, 0.99));
        let (limit, stated) = match target {
            Target::None => (f64::INFINITY, String::new()),
            Target::Millis(limit) => (limit, format!("{limit} ms")),
            Target::NodeOver(parts) => (self.node / parts, format!("1/{parts} of Node")),
            Target::AsEmpty if case.contains("empty") => (f64::INFINITY, String::new()),
            Target::AsEmpty => {
                let empty = self.medians.get(&case.replacen("large", "empty", 1));
                let limit =
                    (3.0 * empty.unwrap_or_else(|| panic!("{case}: no such case on an empty directory"))).max(5.0);
                (limit, format!("{limit:.1} ms"))
            }
        };
        self.medians.insert(case.to_owned(), median);
        let verdict = self.verdict(case, median <= limit);
        println!(
            "| {case} | {median:.2} | {p99:.2} | {} | {:.3} | {stated}{verdict} |",
            samples.len(),
            median / self.node
        );
    }

    /// Reports a figure that is not a time.
    pub fn figure(&mut self, case: &str, figure: &str, target: &str, met: bool) {
        let verdict = self.verdict(case, met);
        println!("| {case} | {figure} | | | | {target}{verdict} |");
    }

    fn verdict(&mut self, case: &str, met: bool) -> &'static str {
        if !met {
            self.missed.push(case.to_owned());
        }
        if met { "" } else { " **missed**" }
    }

    pub fn finish(self) {
        if !self.missed.is_empty() {
            println!("\nMissed: {}", self.missed.join("; "));
        }
    }
}
