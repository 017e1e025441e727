use anyhow::{Result, ensure};
use backchannel_mind_server::health::{Finding, Health, Status, Topic};

use crate::App;
use crate::terminal::{BOLD, DIM, GREEN, PLAIN, RED, Terminal, YELLOW, paint};

/// Of each topic, unless all are asked for.
const MOST_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// Show every finding
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let health = Health::check(&super::mind()?, app.now.local().date_naive())?;
    let terminal = &mut app.terminal;
    if args.json {
        terminal.json(&health)?;
    } else {
        overview(terminal, &health)?;
        for findings in health.findings.chunk_by(|a, b| a.topic == b.topic) {
            let (shown, rest) =
                findings.split_at(if args.all { findings.len() } else { findings.len().min(MOST_SHOWN) });
            terminal.line("")?;
            shown.iter().try_for_each(|it| finding(terminal, it))?;
            if !rest.is_empty() {
                terminal.line(paint(DIM, format!("{:15}and {} more, which --all shows", "", rest.len())))?;
            }
        }
        if health.findings.iter().any(|finding| !finding.remedies.is_empty()) {
            terminal.line("\n`backchannel mind maintain` offers these changes one by one.")?;
        }
    }
    ensure!(health.status != Status::Broken, "the folder has missing or unreadable files");
    Ok(())
}

pub fn overview(terminal: &mut Terminal, health: &Health) -> Result<()> {
    let style = [GREEN, YELLOW, RED][health.status as usize];
    terminal.hanging(&paint(BOLD, format!("{:15}", "Status")), style, health.status.as_str())?;
    for (label, text) in health.overview() {
        terminal.hanging(&paint(BOLD, format!("{label:15}")), PLAIN, &text)?;
    }
    Ok(())
}

pub fn finding(terminal: &mut Terminal, finding: &Finding) -> Result<()> {
    let Finding { topic, subject, problem, recommendation, .. } = finding;
    let lead = paint(if *topic == Topic::Broken { RED } else { YELLOW }, format!("{topic:15}"));
    Ok(terminal.hanging(&lead, PLAIN, &format!("{subject} {problem}; {recommendation}"))?)
}
