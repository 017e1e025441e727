use anyhow::{Result, bail};
use backchannel_custody::Holdings;
use backchannel_custody::redact::{Redaction, Subject};

use crate::App;
use crate::terminal::{BOLD, DIM, PLAIN, paint, short_path};

const MOST_SHOWN: usize = 40;

#[derive(clap::Args)]
#[command(override_usage = "backchannel redact <ID | --match TEXT> [--yes]")]
pub struct Args {
    /// An entry's number, message:N, note:N, or an event as NID:SEQ
    #[arg(required_unless_present = "text", conflicts_with = "text")]
    id: Option<Subject>,
    /// This exact text, wherever it is. `-` reads it from standard input, which keeps it out of the shell's history
    #[arg(long = "match", value_name = "TEXT", allow_hyphen_values = true)]
    text: Option<String>,
    /// Don't ask first
    #[arg(long)]
    yes: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let (holdings, terminal) = (Holdings::of(&app.home), &mut app.terminal);
    let redaction = match (args.id, args.text.unwrap_or_default()) {
        (Some(subject), _) => Redaction::of_subject(holdings, subject, app.now)?,
        (None, dash) if dash == "-" && terminal.can_ask() => {
            Redaction::of_text(holdings, &terminal.ask("Text:")?, app.now)?
        }
        (None, dash) if dash == "-" => {
            Redaction::of_text(holdings, std::io::read_to_string(std::io::stdin())?.trim(), app.now)?
        }
        (None, text) => Redaction::of_text(holdings, &text, app.now)?,
    };
    let (findings, mut failures) = redaction.find()?;
    for group in findings.chunk_by(|one, next| one.file == next.file) {
        terminal.line(paint(BOLD, short_path(&group[0].file)))?;
        for finding in group.iter().take(MOST_SHOWN) {
            let row = finding.row.as_ref().map(|row| paint(DIM, format!("{row}  "))).unwrap_or_default();
            terminal.hanging(&format!("  {row}"), PLAIN, &finding.excerpt)?;
        }
        if group.len() > MOST_SHOWN {
            terminal.line(format!("  and {} more", group.len() - MOST_SHOWN))?;
        }
    }
    let places = format!("{} place{}", findings.len(), if findings.len() == 1 { "" } else { "s" });
    if findings.is_empty() {
        terminal.line("It is in none of Backchannel's files that could be read.")?;
    } else if terminal.approve(&format!("Redact it in {places}? This can't be undone."), args.yes)? {
        let outcome = redaction.carry_out(app.now)?;
        failures = outcome.failures;
        if failures.is_empty() {
            terminal.line(format!("Redacted in {places}."))?;
        }
        for file in outcome.remains {
            terminal.line(format!("Those characters still occur in {}: in an id, or by chance.", short_path(&file)))?;
        }
    } else {
        bail!("nothing was changed");
    }
    let beyond = "the hosts' transcripts (under ~/.claude/projects, ~/.gemini/tmp and ~/.codex/sessions), running agents' \
                  contexts, projects' .agent-mind folders, backups and exports that you made, compressed attachments, and \
                  your shell's history. If it is a credential, change it.";
    terminal.hanging("Out of reach: ", PLAIN, beyond)?;
    if !failures.is_empty() {
        bail!("it may remain in:\n{}", failures.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"));
    }
    Ok(())
}
