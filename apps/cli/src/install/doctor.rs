//! Tries each part, and says how to mend what fails.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use backchannel_dwelling_server::Dwelling;
use backchannel_hook::failures;
use backchannel_hosts::registration::{HOOK, Scope, Settings, Suite};
use backchannel_hosts::{Host, Project, event};
use backchannel_schema::config::edit::{self, Origin, Setting};
use backchannel_schema::{Config, Database, Home, Stamp, Store, databases, keys};
use backchannel_serve::Server;
use serde::Serialize;
use serde_json::json;

use super::{originals, title};
use crate::client::Client;
use crate::terminal::{DIM, GREEN, PLAIN, RED, YELLOW, paint, short_path, short_time};
use crate::{App, suite};

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Verdict {
    Ok,
    Absent,
    Warning,
    Failed,
}

#[derive(Serialize)]
struct Finding {
    check: String,
    status: Verdict,
    detail: String,
}

#[derive(Default)]
struct Findings(Vec<Finding>);

impl Findings {
    fn add(&mut self, check: &str, status: Verdict, detail: impl Into<String>) {
        self.0.push(Finding { check: check.into(), status, detail: detail.into() });
    }

    fn attempt(&mut self, check: &str, outcome: Result<String>, remedy: &str) {
        match outcome {
            Ok(detail) => self.add(check, Verdict::Ok, detail),
            Err(error) => self.add(check, Verdict::Failed, format!("{error:#}. {remedy}")),
        }
    }
}

const REINSTALL: &str = "Install Backchannel again.";

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let (suite, scratch) = (suite::chosen(&[])?, tempfile::tempdir()?);
    let (mut findings, config) = (Findings::default(), Config::load(&app.ledger));
    for server in crate::servers() {
        let outcome = try_server(&suite, server.name, scratch.path()).map(|()| offer(&server, &config));
        findings.attempt(suite::short_name(server.name), outcome, REINSTALL);
    }
    findings.attempt("a turn", try_turn(&suite, scratch.path()), REINSTALL);
    for database in databases::ALL.iter().filter(|database| app.home.join(database.file).exists()) {
        findings.attempt(database.file, try_database(&app.home, database), "");
    }
    if config.flag(&keys::DWELLING) {
        findings.attempt("the dwelling", try_dwelling(&config), "");
    }
    for Setting { key, .. } in edit::list(&config).iter().filter(|setting| setting.source == Origin::Unknown) {
        if let Some(meant) = crate::config::meant(key) {
            let detail =
                format!("{key} does nothing; did you mean {meant}? `backchannel config unset {key}` removes it");
            findings.add("settings", Verdict::Warning, detail);
        }
    }
    if Project::here().is_off(&config) {
        findings.add("switch", Verdict::Warning, "Backchannel is off here; `backchannel on` ends that");
    }
    let recent = failures::since(&app.home, Stamp(app.now.0 - 7 * 86_400_000));
    if let Some((at, what)) = recent.last() {
        let (count, log) = (recent.len(), short_path(&app.home.join(failures::FILE)));
        let detail = format!("failures this week: {count}, in {log}. Last, at {}: {what}", short_time(*at, app.now));
        findings.add("hook", Verdict::Warning, detail);
    }
    let before_hosts = findings.0.len();
    for settings in suite::all_settings() {
        if let Err(error) = try_registration(&mut findings, &settings, &app.home) {
            findings.add(&title(&settings), Verdict::Failed, format!("{error:#}"));
        }
    }
    if findings.0.len() == before_hosts {
        let detail = format!("none is registered; `backchannel install {}` does that", Host::WORDS.join("|"));
        findings.add("hosts", Verdict::Absent, detail);
    }

    let column = findings.0.iter().map(|finding| finding.check.len()).max().unwrap_or_default();
    for Finding { check, status, detail } in findings.0.iter().filter(|_| !args.json) {
        let (style, sign) = [(GREEN, "✓"), (DIM, "-"), (YELLOW, "!"), (RED, "✗")][*status as usize];
        let lead = format!("{} {check:column$}  ", paint(style, sign));
        app.terminal.hanging(&lead, if *status as usize > 1 { PLAIN } else { DIM }, detail.trim_end())?;
    }
    if args.json {
        app.terminal.json(&findings.0)?;
    }
    match findings.0.iter().filter(|finding| finding.status == Verdict::Failed).count() {
        0 => Ok(()),
        failed => bail!("{failed} of {} checks failed", findings.0.len()),
    }
}

/// One of our programs, working in a scratch directory with data of its own.
fn in_scratch(suite: &Suite, name: &str, scratch: &Path) -> Command {
    let mut command = Command::new(suite.binary(name));
    command.current_dir(scratch).env(Home::VARIABLE, scratch.join("data")).env_remove("BACKCHANNEL");
    for variable in backchannel_hosts::launch::SESSION_VARIABLES {
        command.env_remove(variable);
    }
    command
}

fn try_server(suite: &Suite, name: &str, scratch: &Path) -> Result<()> {
    let listed = Client::start(&mut in_scratch(suite, name, scratch))?.request("tools/list", json!({}))?;
    ensure!(listed["tools"].is_array(), "no list of tools");
    Ok(())
}

/// What the server offers here, under the person's settings, which the one in the scratch directory did not have.
fn offer(server: &Server, config: &Config) -> String {
    let count = server.tools.iter().filter(|tool| tool.is_listed(config)).count();
    let switch = match suite::short_name(server.name) {
        // Only its own program knows whether it was built with playback.
        "claudio" if config.flag(&keys::AUDIO) => return "starts; `backchannel audio audition` tries it".into(),
        _ if count > 0 => return format!("starts, with {count} tool{}", if count == 1 { "" } else { "s" }),
        "mind" => "mind init",
        "desk" => "config set desk.path DIR",
        "messages" => "config set messages.enabled true",
        _ => "setup",
    };
    format!("starts; off until `backchannel {switch}`")
}

/// A prompt and a signed reply through the hook, and an entry through the ledger, all found under the one session.
fn try_turn(suite: &Suite, scratch: &Path) -> Result<String> {
    let host = Host::ALL[0];
    let hook = |payload: serde_json::Value| -> Result<()> {
        let mut hook = in_scratch(suite, HOOK, scratch);
        let mut hook = hook.arg(host.as_str()).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().context(HOOK)?;
        serde_json::to_writer(hook.stdin.take().context("no input")?, &payload)?;
        ensure!(hook.wait()?.success(), "the hook failed");
        Ok(())
    };
    let [prompt, stop] = event::sample_turn(host, "doctor", scratch, "`[--:--]` 🙂 🩺 - test `»` still; a check");
    hook(prompt)?;
    let mut ledger = Client::start(&mut in_scratch(suite, "backchannel-ledger", scratch))?;
    ledger.call("express", json!({ "channel": "need", "text": "a check" }))?;
    hook(stop)?;
    let data = Home::at(scratch.join("data"));
    if let Some((_, failure)) = failures::since(&data, Stamp(0)).pop() {
        bail!(failure);
    }
    let channels = "SELECT count(DISTINCT channel) FROM entries WHERE session = 'doctor'";
    let found: u32 =
        Store::new(&data, &databases::LEDGER).read(|db| Ok(db.query_row(channels, [], |row| row.get(0))?))?;
    ensure!(found == 2, "the signature and the need were not both recorded under their session");
    Ok("a prompt, a need and a signature were recorded".into())
}

fn try_database(home: &Home, database: &'static Database) -> Result<String> {
    let store = Store::new(home, database);
    let verdict: String = store.read(|db| Ok(db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?))?;
    ensure!(verdict == "ok", "damaged ({verdict}). Restore a backup, or move it aside to start afresh");
    store.write(|_| Ok(()))?;
    Ok(format!("intact, in {}", short_path(home.path())))
}

fn try_dwelling(config: &Config) -> Result<String> {
    let dwelling = Dwelling::of(config)?;
    dwelling.verify()?;
    Ok(format!("intact, at {}", short_path(&dwelling.path())))
}

fn try_registration(findings: &mut Findings, settings: &Settings, home: &Home) -> Result<()> {
    let check = &title(settings);
    let install = format!(
        "backchannel install {}{}",
        settings.host,
        if settings.scope == Scope::Project { " --project" } else { "" }
    );
    let Some(suite) = suite::registered(&settings.entries()?) else {
        if settings.plugins()?.iter().any(|name| name.starts_with("backchannel")) {
            findings.add(check, Verdict::Ok, "installed as a plugin");
        } else if settings.scope == Scope::User && settings.host_is_present() {
            findings.add(check, Verdict::Absent, format!("not registered; `{install}` does that"));
        }
        return Ok(());
    };
    // Servers named with no folder come from a checked-in file, not from `install`.
    if suite.folder.as_os_str().is_empty() {
        findings.add(check, Verdict::Ok, "runs the programs on the PATH");
        return Ok(());
    }
    let names: Vec<_> = suite.wanted().map(|server| suite::short_name(server.name)).collect();
    let only = if names.len() < suite.servers.len() { format!(" --only {}", names.join(",")) } else { String::new() };
    for program in suite.wanted().map(|server| server.name).chain([HOOK]).map(|name| suite.binary(name)) {
        ensure!(Path::new(&program).is_file(), "it runs {program}, which is missing. Run `{install}{only}`");
    }
    match settings.plan(&suite)?.changes.first() {
        Some(change) if change.is_skill() => {
            findings.add(check, Verdict::Warning, format!("its skills are out of date. Run `{install}{only}`"))
        }
        Some(change) => bail!("{} is incomplete or out of date. Run `{install}{only}`", short_path(&change.path)),
        None => findings.add(check, Verdict::Ok, format!("registered: {}", names.join(", "))),
    }
    let used = suite.home.unwrap_or_else(Home::usual);
    if used != *home {
        let (used, variable) = (short_path(used.path()), Home::VARIABLE);
        findings.add(
            check,
            Verdict::Warning,
            format!("it keeps its data in {used}; set {variable} to that to read it"),
        );
    }
    for advice in settings.advice()?.into_iter().map(String::from).chain(originals::advice(settings)?) {
        findings.add(check, Verdict::Warning, advice);
    }
    Ok(())
}
