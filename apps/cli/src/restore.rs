use crate::App;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: &mut App, _: Args) -> anyhow::Result<()> {
    anyhow::bail!("not built yet")
}
