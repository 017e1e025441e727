//! Registering Backchannel in the hosts, checking it, upgrading it and taking it out.

pub mod doctor;
mod originals;
pub mod package;
pub mod uninstall;
pub mod upgrade;

use std::path::Path;

use anyhow::{Result, bail};
use backchannel_hosts::registration::{Change, HOOK, Plan, Scope, Settings, Suite};
use backchannel_hosts::{Host, Project};

use crate::terminal::{BOLD, DIM, GREEN, PLAIN, RED, Terminal, YELLOW, paint, short_path};
use crate::{App, suite};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Register just these servers, such as ledger,charts
    #[arg(long, value_name = "SERVER,...", value_delimiter = ',')]
    only: Vec<String>,
}

#[derive(clap::Args)]
struct Target {
    /// claude, gemini or codex
    #[arg(value_name = "HOST")]
    hosts: Vec<Host>,
    /// Use this project's settings, not your own
    #[arg(long)]
    project: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

impl Target {
    /// The settings of the hosts named, or of all.
    fn settings(&self) -> Result<Vec<Settings>> {
        let scope = if self.project { Scope::Project } else { Scope::User };
        let mut all = suite::all_settings();
        all.retain(|settings| {
            settings.scope == scope && (self.hosts.is_empty() || self.hosts.contains(&settings.host))
        });
        if all.is_empty() {
            bail!("--project: {} is your home directory; run this in a project", Project::here().root.display());
        }
        Ok(all)
    }
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let (suite, terminal) = (suite::chosen(&args.only)?, &mut app.terminal);
    let programs = suite.wanted().map(|server| server.name).chain([HOOK]).map(|name| suite.binary(name));
    if let Some(missing) = programs.into_iter().find(|path| !Path::new(path).is_file()) {
        bail!("{missing} is missing; Backchannel's programs must stay together in one folder");
    }
    let mut places = args.target.settings()?;
    if args.target.hosts.is_empty() {
        places = choose(terminal, places)?;
    }
    let wanted: Vec<_> = places.into_iter().map(|settings| (settings, suite.clone())).collect();
    bring_about(terminal, &wanted, args.target.dry_run)?;
    for (settings, _) in wanted.iter().filter(|_| !args.target.dry_run) {
        for advice in settings.advice()?.into_iter().map(String::from).chain(originals::advice(settings)?) {
            terminal.hanging(&paint(YELLOW, format!("To do in {}: ", settings.host.title())), PLAIN, &advice)?;
        }
    }
    Ok(())
}

/// Asks about each host that is on this machine, or with nobody to ask, only lists them.
fn choose(terminal: &mut Terminal, mut places: Vec<Settings>) -> Result<Vec<Settings>> {
    places.retain(|settings| Settings::of_user(settings.host).host_is_present());
    if places.is_empty() {
        terminal
            .line(format!("Found no host. Install one, or name it: backchannel install {}", Host::WORDS.join("|")))?;
    }
    let mut chosen = Vec::new();
    for settings in places {
        let (host, title) = (settings.host, settings.host.title());
        if !terminal.can_ask() {
            terminal.line(format!("Found {title}. To register Backchannel in it: backchannel install {host}"))?;
        } else if terminal.confirm(&format!("Register Backchannel in {title}?"), true)? {
            chosen.push(settings);
        }
    }
    Ok(chosen)
}

/// Makes each of these settings hold its suite. If one file can't be parsed, none is changed.
fn bring_about(terminal: &mut Terminal, wanted: &[(Settings, Suite)], dry_run: bool) -> Result<()> {
    for (settings, suite) in wanted {
        settings.plan(suite)?;
    }
    // Planned afresh, since two of them may share a file.
    for (settings, suite) in wanted {
        let plan = settings.plan(suite)?;
        if !dry_run {
            plan.changes.iter().try_for_each(Change::apply)?;
        }
        let count = suite.wanted().count();
        let outcome = match (plan.changes.is_empty(), count, dry_run) {
            (true, 0, _) => "nothing of ours is there".into(),
            (true, ..) => "up to date".into(),
            (_, _, true) => "this would change".into(),
            (_, 0, _) => "removed".into(),
            (_, 1, _) => "registered 1 server; restart the host to load it".into(),
            _ => format!("registered {count} servers; restart the host to load them"),
        };
        terminal.line(format!("{}: {outcome}", paint(BOLD, title(settings))))?;
        describe(terminal, &plan, dry_run)?;
    }
    Ok(())
}

fn describe(terminal: &mut Terminal, plan: &Plan, dry_run: bool) -> Result<()> {
    for change in plan.changes.iter().filter(|change| !change.is_skill()) {
        let backup = change.backup().filter(|_| !dry_run).and_then(|path| path.file_name().map(ToOwned::to_owned));
        let kept = backup.map(|name| format!("  (was: {})", name.display())).unwrap_or_default();
        terminal.line(format!("  {}{}", short_path(&change.path), paint(DIM, kept)))?;
        let [before, after] = [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
        for line in similar::TextDiff::from_lines(before, after).iter_all_changes().filter(|_| dry_run) {
            match line.tag() {
                similar::ChangeTag::Insert => {
                    terminal.line(paint(GREEN, format!("    + {}", line.value().trim_end())))?
                }
                similar::ChangeTag::Delete => {
                    terminal.line(paint(RED, format!("    - {}", line.value().trim_end())))?
                }
                similar::ChangeTag::Equal => {}
            }
        }
    }
    let goes = |folder: &Path| plan.changes.iter().any(|it| it.path == folder.join("SKILL.md") && it.after.is_none());
    let mut skills: Vec<_> = plan.changes.iter().filter_map(Change::skill_folder).collect();
    skills.dedup();
    let (removed, written): (Vec<_>, Vec<_>) = skills.into_iter().partition(|folder| goes(folder));
    for (sign, skills) in [('+', written), ('-', removed)] {
        if let Some(top) = skills.first().and_then(|folder| folder.parent()) {
            let names: Vec<_> = skills.iter().filter_map(|folder| folder.file_name()?.to_str()).collect();
            terminal.hanging(&format!("  {}  {sign} ", short_path(top)), DIM, &names.join(", "))?;
        }
    }
    for folder in &plan.namesakes {
        terminal.line(format!("  {} is not ours, so it stays and our skill is left out", short_path(folder)))?;
    }
    Ok(())
}

fn title(settings: &Settings) -> String {
    format!("{}{}", settings.host.title(), if settings.scope == Scope::Project { " (this project)" } else { "" })
}
