use anyhow::{Result, bail};
use backchannel_schema::Config;
use backchannel_schema::config::edit::{self, Origin, Setting};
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
    List,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let config = || app.ledger.peek(|ledger| Config::read(ledger)).map(Option::unwrap_or_default);
    let said = match args.action.unwrap_or(Action::List) {
        Action::Set { key, value } => app.ledger.write(|ledger| edit::set(ledger, &key, &value, app.now))?,
        Action::Unset { key } => app.ledger.write(|ledger| edit::unset(ledger, &key))?,
        Action::Get { key } => match Setting::of(&config()?, &key) {
            Setting { value: None, source: Origin::Unknown, .. } => {
                bail!("{key} is not a known key; see `backchannel config list`")
            }
            setting if args.json => return Ok(app.terminal.json(&setting)?),
            setting => setting.value.unwrap_or_default(),
        },
        Action::List => {
            let settings = edit::list(&config()?);
            return if args.json { Ok(app.terminal.json(&settings)?) } else { list(app, &settings) };
        }
    };
    Ok(app.terminal.line(plain(&said))?)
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
