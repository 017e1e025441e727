use crate::App;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    source: Source,
}

#[derive(clap::Subcommand)]
enum Source {
    /// Narratives, mentions and payloads from brane
    Brane(crate::memory::import::Args),
    /// Entries, settings, messages, notes and the audio log from self-expression
    SelfExpression(crate::moving_in::Args),
}

pub fn run(app: &mut App, args: Args) -> anyhow::Result<()> {
    match args.source {
        Source::Brane(args) => crate::memory::import::run(app, args),
        Source::SelfExpression(args) => crate::moving_in::run(app, args),
    }
}
