use std::process::Command;
use std::time::Instant;

/// What a case's median must not exceed.
#[derive(Clone, Copy)]
pub enum Target {
    None,
    Millis(f64),
    /// One over this many of `node -e 0`.
    NodeOver(f64),
}

/// Prints each case as a row of a markdown table.
pub struct Report {
    node: f64,
    missed: Vec<String>,
}

/// The milliseconds that `work` takes.
pub fn millis<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    std::hint::black_box(work());
    start.elapsed().as_secs_f64() * 1000.0
}

/// The memory that a process shares with no other and no file (Linux).
pub fn private_megabytes(pid: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let kilobytes =
        status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next()?.parse().ok());
    kilobytes.unwrap_or(f64::NAN) / 1024.0
}

fn percentile(samples: &mut [f64], share: f64) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[((samples.len() - 1) as f64 * share).round() as usize]
}

impl Report {
    pub fn new() -> Self {
        let run_node = |_| millis(|| Command::new("node").args(["-e", "0"]).status().expect("node is the baseline"));
        let node = percentile(&mut (0..100).map(run_node).collect::<Vec<_>>(), 0.5);
        println!("Baseline: `node -e 0` takes {node:.1} ms.");
        Self { node, missed: Vec::new() }
    }

    pub fn heading(&self, group: &str) {
        println!("\n| {group} | Median ms | p99 ms | Of Node | Target |\n|---|--:|--:|--:|---|");
    }

    /// Times `runs` calls of `work`, which is given the run's number.
    pub fn time<T>(&mut self, case: &str, target: Target, runs: usize, mut work: impl FnMut(usize) -> T) {
        self.samples(case, target, (0..runs).map(|run| millis(|| work(run))).collect());
    }

    /// Reports times, in milliseconds, that the caller took.
    pub fn samples(&mut self, case: &str, target: Target, mut samples: Vec<f64>) {
        let (median, p99) = (percentile(&mut samples, 0.5), percentile(&mut samples, 0.99));
        let (limit, stated) = match target {
            Target::None => (f64::INFINITY, String::new()),
            Target::Millis(limit) => (limit, format!("{limit} ms")),
            Target::NodeOver(parts) => (self.node / parts, format!("1/{parts} of Node")),
        };
        let verdict = self.verdict(case, median <= limit);
        println!("| {case} | {median:.2} | {p99:.2} | {:.3} | {stated}{verdict} |", median / self.node);
    }

    /// Reports a figure that is not a time.
    pub fn figure(&mut self, case: &str, figure: &str, target: &str, met: bool) {
        let verdict = self.verdict(case, met);
        println!("| {case} | {figure} | | | {target}{verdict} |");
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
