//! `backchannel setup`

use anyhow::{Result, bail};
use backchannel_ledger_server::onboarding::{self, QUESTIONS, Question, Subject, TERMINAL_QUESTIONS};
use backchannel_schema::config::edit;
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Config, Error, Stamp, keys};

use crate::App;
use crate::config::typed_path;
use crate::terminal::{BOLD, DIM, GREEN, PLAIN, RED, paint, short_path};

/// Sets an answer under its question.
const INDENT: &str = "       ";

#[derive(clap::Args)]
pub struct Args {
    /// Ask nothing and change no setting, and stop agents from offering the questions
    #[arg(long)]
    defaults: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let before = config(app)?;
    let questions: Vec<_> = QUESTIONS.iter().chain(&TERMINAL_QUESTIONS).collect();
    if !args.defaults {
        if !(app.terminal.can_ask() && app.terminal.is_person()) {
            bail!(
                "setup asks the person, so it needs a terminal that is not an agent's shell. \
                 In a script, use `backchannel config set KEY VALUE` and `backchannel setup --defaults`"
            );
        }
        app.terminal.hanging("", DIM, "Enter keeps what you have. Type `defaults` to keep all the rest.")?;
        for (number, question) in (1..).zip(&questions) {
            app.terminal.line("")?;
            app.terminal.hanging(&paint(DIM, format!("{number:>2}/{}  ", questions.len())), BOLD, question.prompt)?;
            if !ask(app, question)? {
                break;
            }
        }
        app.terminal.line("")?;
    }
    app.ledger.write(|ledger| onboarding::skip(ledger, &questions, Stamp::now()))?;
    summarise(app, &before)
}

/// Asks until there is an answer that can be stored, and stores it at once. Returns whether to go on to the next.
fn ask(app: &mut App, question: &Question) -> Result<bool> {
    let config = config(app)?;
    let choices = match question.subject {
        Subject::Channels => {
            let (on, off): (Vec<Channel>, _) = Channel::ALL.iter().partition(|name| config.channels().contains(name));
            for (label, channels) in [("On:  ", on), ("Off: ", off)].iter().filter(|(_, list)| !list.is_empty()) {
                let names: Vec<_> = channels.iter().map(|channel| channel.as_str()).collect();
                app.terminal.hanging(&paint(DIM, format!("{INDENT}{label}")), DIM, &names.join(", "))?;
            }
            "[a comma list, or all]"
        }
        _ if question.is_on(&config) => "[Y/n]",
        _ => "[y/N]",
    };
    loop {
        let typed = app.terminal.ask(&format!("{INDENT}{choices}"))?.to_lowercase();
        let value = match (typed.as_str(), question.subject) {
            ("defaults", _) => return Ok(false),
            ("", _) => {
                app.ledger.write(|ledger| onboarding::skip(ledger, &[question], Stamp::now()))?;
                return Ok(true);
            }
            (list, Subject::Channels) => list,
            ("y" | "yes", _) => "true",
            ("n" | "no", _) => "false",
            _ => continue,
        };
        match store(app, question, value, &config) {
            Err(error) if matches!(error.downcast_ref(), Some(Error::Refused(_))) => {
                // The person typed no argument, so its name would only puzzle them.
                let why = error.to_string();
                app.terminal.hanging(INDENT, RED, why.split_once("`: ").map_or(&why, |(_, fault)| fault))?;
            }
            stored => return stored.map(|()| true),
        }
    }
}

fn store(app: &mut App, question: &Question, value: &str, config: &Config) -> Result<()> {
    let needs_path = matches!(question.subject, Subject::Dwelling) && value == "true";
    let path = if needs_path { Some(ask_directory(app, config)?) } else { None };
    app.ledger.write(|ledger| onboarding::answer(ledger, question, value, path.as_deref(), Stamp::now()))?;
    Ok(())
}

/// Offers to make a directory that is not there.
fn ask_directory(app: &mut App, config: &Config) -> Result<String> {
    let present = config.chosen(&keys::DWELLING_PATH);
    let hint = present.map(|path| format!(" [{path}]")).unwrap_or_default();
    let path = typed_path(&app.terminal.ask(&paint(PLAIN, format!("{INDENT}Which directory?{hint}")))?)?;
    if path.is_empty() {
        return Ok(present.unwrap_or_default().into());
    }
    let folder = std::path::Path::new(&path);
    if !folder.exists() && app.terminal.confirm(&format!("{INDENT}Create {}?", short_path(folder)), true)? {
        std::fs::create_dir_all(folder).map_err(|error| Error::Refused(format!("it can't be created: {error}")))?;
    }
    Ok(path)
}

fn summarise(app: &mut App, before: &Config) -> Result<()> {
    let mut changed = edit::list(&config(app)?);
    changed.retain(|setting| {
        setting.key != keys::ONBOARDING_ANSWERED.name && setting.value != edit::Setting::of(before, &setting.key).value
    });
    for setting in &changed {
        let value = setting.value.as_deref().unwrap_or_default().replace(',', ", ");
        app.terminal.hanging(&paint(GREEN, format!("{} = ", setting.key)), PLAIN, &value)?;
    }
    let outcome = if changed.is_empty() {
        "No setting was changed."
    } else {
        "These hold under every host. Restart one that does not show a tool that you switched on."
    };
    Ok(app.terminal.hanging("", PLAIN, &format!("{outcome} `backchannel config` shows all settings."))?)
}

fn config(app: &App) -> Result<Config> {
    Ok(app.ledger.peek(|ledger| Config::read(ledger))?.unwrap_or_default())
}
