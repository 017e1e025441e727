use anyhow::{Result, ensure};
use backchannel_mind_server::health::Health;
use backchannel_mind_server::maintenance;
use backchannel_text::one_line;

use super::doctor;
use crate::App;
use crate::terminal::{DIM, GREEN};

pub fn run(app: &mut App) -> Result<()> {
    let (mind, today, terminal) = (super::mind()?, app.now.local().date_naive(), &mut app.terminal);
    ensure!(
        terminal.is_person(),
        "each change needs your approval, so run this in a terminal of your own; `backchannel mind doctor` only reports"
    );
    let health = Health::check(&mind, today)?;
    doctor::overview(terminal, &health)?;
    let (indent, mut changes) = (" ".repeat(15), 0);
    for finding in health.findings.iter().filter(|finding| finding.subject != "maintenance") {
        // An earlier answer may have archived the entry.
        if !finding.remedies.iter().all(|remedy| remedy.still_applies(&mind).unwrap_or(true)) {
            continue;
        }
        terminal.line("")?;
        doctor::finding(terminal, finding)?;
        finding.entry.iter().try_for_each(|entry| terminal.hanging(&indent, DIM, entry))?;
        for remedy in &finding.remedies {
            if terminal.confirm(&format!("{indent}{}", one_line(&remedy.question())), false)? {
                let done = remedy.apply(&mind, today)?;
                changes += usize::from(done.is_some());
                terminal.hanging(&indent, GREEN, done.as_deref().unwrap_or("It has just been edited, so it stays."))?;
                break;
            }
        }
    }
    if changes == 0 {
        maintenance::log_review(&mind, today)?;
    }
    Ok(terminal.line(format!("\nChanges made: {changes}. This review is logged in history/maintenance-log.md."))?)
}
