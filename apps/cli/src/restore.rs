use std::path::PathBuf;

use backchannel_custody::Holdings;
use backchannel_custody::restore::Restoration;

use crate::App;
use crate::terminal::short_path;

const MOST_SHOWN: usize = 10;

#[derive(clap::Args)]
pub struct Args {
    /// A file made by `backchannel backup`
    file: PathBuf,
    /// Replace what is there without asking; a copy is kept in backups/
    #[arg(long, alias = "force")]
    yes: bool,
}

pub fn run(app: &mut App, args: Args) -> anyhow::Result<()> {
    let (restoration, terminal) = (Restoration::prepare(&Holdings::of(&app.home), &args.file)?, &mut app.terminal);
    let in_the_way = restoration.in_the_way();
    for file in in_the_way.iter().take(MOST_SHOWN) {
        terminal.line(format!("{} is there already", short_path(file)))?;
    }
    if !in_the_way.is_empty() && !terminal.approve(&format!("Replace {} of your files?", in_the_way.len()), args.yes)? {
        anyhow::bail!("nothing was changed");
    }
    let aside = restoration.apply(app.now)?;
    terminal.line(format!("Restored the backup of {} into {}", restoration.taken, short_path(app.home.path())))?;
    for (key, folder) in &restoration.folders {
        terminal.line(format!("{} is {}", key.name, short_path(folder)))?;
    }
    if let Some(aside) = aside {
        terminal.line(format!("What it replaced is in {}", short_path(&aside)))?;
    }
    Ok(())
}
