use anyhow::Result;
use backchannel_brane_server::Brane;
use backchannel_ledger_server::needs::Answerer;
use backchannel_overview::answers;

use crate::App;
use crate::terminal::{DIM, PLAIN, paint};

#[derive(clap::Args)]
pub struct Args {
    /// The need's number, as `status` shows it
    #[arg(value_parser = |id: &str| id.trim_start_matches('#').parse::<i64>())]
    id: i64,
    /// At most 2,000 characters
    #[arg(required = true)]
    text: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(app: &mut App, args: Args) -> Result<()> {
    let (brane, author) = (Brane::new(&app.home), crate::brane::author(app));
    let answered = answers::answer(&app.ledger, &brane, author, args.id, &args.text.join(" "), app.now)?;
    if args.json {
        return Ok(app.terminal.json(&answered)?);
    }
    app.terminal.hanging(&format!("Answered #{}: ", args.id), PLAIN, &answered.answer.need.text)?;
    app.terminal.hanging("", PLAIN, answered.delivery.explain())?;
    let stamp = match answered.answer.by {
        Answerer::Person => return Ok(()),
        Answerer::Script => "With no terminal, it is told as a script's word, and not as the person's.",
        Answerer::Agent => "From an agent's shell, it is not told as the person's word, and the need stays open.",
    };
    Ok(app.terminal.line(paint(DIM, stamp))?)
}
