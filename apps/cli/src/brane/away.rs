use anyhow::{Result, ensure};
use backchannel_brane_server::activity::ago;
use backchannel_brane_server::{Brane, operator};
use backchannel_schema::Config;

use crate::App;

#[derive(clap::Args)]
pub struct Args {
    /// Leave out to see how things stand
    #[arg(value_parser = ["on", "off"], ignore_case = true)]
    state: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, brane: &Brane, args: Args) -> Result<()> {
    if let Some(state) = args.state {
        // Being away is what lets a Keeper answer prompts.
        ensure!(
            !backchannel_hosts::in_agent_shell(),
            "an agent's shell cannot set the away flag; use your own terminal"
        );
        brane.store.write(|tx| Ok(operator::set_away(tx, state.eq_ignore_ascii_case("on"), app.now.0)?))?;
    }
    let presence = operator::presence(brane, &app.ledger, &Config::load(&app.ledger), app.now.0)?;
    if args.json {
        return Ok(app.terminal.json(&presence)?);
    }
    let flag = if presence.away { "on" } else { "off" };
    let verdict = if presence.active { "present" } else { "away" };
    let seen = match presence.idle_ms {
        Some(idle) => format!("you last typed to one {}", ago(idle)),
        None => "you have not typed to one yet".into(),
    };
    Ok(app.terminal.line(format!("Away is {flag}. Agents see you as {verdict}; {seen}."))?)
}
