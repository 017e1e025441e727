use anyhow::{Result, bail};
use backchannel_schema::config::edit::{self, Origin, Setting};
use backchannel_schema::config::{Key, Kind};
use backchannel_schema::{Config, keys};
use backchannel_text::{clip, one_line, pad, plain};

use crate::App;
use crate::terminal::{BOLD, DIM, PLAIN, paint};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print the value in force
    Get { key: String },
    /// Check and store a value
    Set {
        key: String,
        #[arg(allow_hyphen_values = true)]
        value: String,
    },
    /// Go back to the default
    Unset { key: String },
    /// Every key, its value and its meaning
    List {
        /// Only the keys with this in their name, such as privacy
        word: Option<String>,
    },
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let config = || app.ledger.peek(|ledger| Config::read(ledger)).map(Option::unwrap_or_default);
    let said = match args.action.unwrap_or(Action::List { word: None }) {
        Action::Set { key, mut value } => {
            if Key::named(&key).is_some_and(|key| matches!(key.kind, Kind::Directory | Kind::Wav)) {
                value = typed_path(&value)?;
            }
            app.ledger.write(|ledger| edit::set(ledger, &key, &value, app.now))? + &suggestion(&key)
        }
        Action::Unset { key } => app.ledger.write(|ledger| edit::unset(ledger, &key))?,
        Action::Get { key } => match Setting::of(&config()?, &key) {
            Setting { value: None, source: Origin::Unknown, .. } => {
                bail!("{key} is not a known key; see `backchannel config list`{}", suggestion(&key))
            }
            setting if args.json => return Ok(app.terminal.json(&setting)?),
            setting => setting.value.unwrap_or_default(),
        },
        Action::List { word } => {
            let (mut settings, word) = (edit::list(&config()?), word.unwrap_or_default().to_lowercase());
            settings.retain(|setting| setting.key.contains(&word));
            if settings.is_empty() && !args.json {
                bail!("no key has {word:?} in its name{}", suggestion(&word));
            }
            return if args.json { Ok(app.terminal.json(&settings)?) } else { list(app, &settings) };
        }
    };
    Ok(app.terminal.line(plain(&said))?)
}

/// A path as one types it in a shell, made absolute.
pub fn typed_path(typed: &str) -> std::io::Result<String> {
    let path = std::path::Path::new(typed.trim().trim_matches(['"', '\'']));
    let path = match (path.strip_prefix("~"), std::env::home_dir()) {
        _ if path.as_os_str().is_empty() => path.into(),
        (Ok(rest), Some(home)) => home.join(rest),
        // Stored with its `..`, it would stop working when this directory goes.
        _ if path.starts_with("..") && path.exists() => path.canonicalize()?,
        _ => std::path::absolute(path)?,
    };
    Ok(path.to_string_lossy().into())
}

/// The known key that `name` is likely a slip for.
pub fn meant(name: &str) -> Option<&'static str> {
    let name = Some(clip(name, 128).to_lowercase()).filter(|_| Key::named(name).is_none())?;
    let distances = keys::ALL.iter().map(|key| match key.name.ends_with(&format!(".{name}")) {
        true => (1, key.name),
        false => (strsim::osa_distance(key.name, &name), key.name),
    });
    distances.min_by_key(|(distance, _)| *distance).filter(|(distance, _)| *distance <= 3).map(|(_, name)| name)
}

fn suggestion(name: &str) -> String {
    meant(name).map(|key| format!("\nDid you mean {key}?")).unwrap_or_default()
}

fn list(app: &mut App, settings: &[Setting]) -> Result<()> {
    let widest = settings.iter().map(|setting| setting.key.len()).max().unwrap_or(0);
    for Setting { key, value, source, meaning } in settings {
        let value = one_line(value.as_deref().unwrap_or("-"));
        if app.terminal.columns.is_none() {
            app.terminal.line(format!("{} {value} ({source})", pad(&one_line(key), widest)))?;
            continue;
        }
        let (style, mark) = if *source == Origin::Default { (PLAIN, ' ') } else { (BOLD, '*') };
        let (shown, note) = match clip(&value, 9) {
            short if short == value => (short, meaning.to_string()),
            short => (short, format!("{meaning}: {}", value.replace(',', ", "))),
        };
        let lead = paint(style, format!("{} {mark}{} ", pad(key, widest), pad(&shown, 9)));
        app.terminal.hanging(
            &lead,
            DIM,
            if *source == Origin::Unknown { "Not a key of this version" } else { &note },
        )?;
    }
    if app.terminal.columns.is_some() {
        app.terminal.line(paint(DIM, "\n* set by you. Change one with `backchannel config set KEY VALUE`."))?;
    }
    Ok(())
}
