use backchannel_hosts::Evidence;
use backchannel_schema::turns::{self, Circumstances, NewTurn};
use backchannel_schema::vocabulary::{ByPerson, Source, TurnKind};
use backchannel_schema::{Config, Problems, Result, sessions};
use backchannel_serve::{Call, Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::signatures;
use crate::words::Effort;

pub fn tools() -> Vec<Tool> {
    let begin = "Only where no hook runs: call first in each turn, so that entries are filed under your session.";
    let signed = "Whether this turn has a closing signature: true, false or unknown.";
    vec![
        Tool::new("begin_turn", Effect::Adds, begin, begin_turn),
        Tool::new("turn_signed", Effect::Reads, signed, turn_signed),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct BeginArgs {
    /// One id for the whole conversation
    session: String,
    /// A new id for each turn
    prompt_id: String,
    turn: Option<TurnKind>,
    cwd: Option<String>,
    git_branch: Option<String>,
    permission_mode: Option<String>,
    agent_id: Option<String>,
    agent_type: Option<String>,
    effort: Option<Effort>,
    compactions: Option<u32>,
    prompt_len: Option<u32>,
}

fn begin_turn(call: &Call, args: BeginArgs) -> Result<String> {
    let mut problems = Problems::default();
    problems.check_text("session", &args.session, 200);
    problems.check_text("promptId", &args.prompt_id, 200);
    let mut optional = |name, text: Option<String>| {
        text.filter(|text| !text.trim().is_empty()).inspect(|text| problems.check_text(name, text, 4096))
    };
    let mut circumstances = Circumstances {
        turn: args.turn,
        cwd: optional("cwd", args.cwd),
        git_branch: optional("gitBranch", args.git_branch),
        permission_mode: optional("permissionMode", args.permission_mode),
        agent_id: optional("agentId", args.agent_id),
        agent_type: optional("agentType", args.agent_type),
        effort: args.effort.map(|effort| effort.to_string()),
        compactions: args.compactions,
        prompt_len: args.prompt_len,
        ..Circumstances::default()
    };
    problems.into_result()?;
    call.ledger.write(|ledger| {
        let caller = call.caller_in(ledger)?.claiming(ledger, Some(&args.session), Some(&args.prompt_id))?;
        circumstances.host.clone_from(&caller.host);
        let (session, prompt_id) = (caller.session(), caller.actor.prompt_id.as_deref());
        let new = NewTurn { session, prompt_id, source: Source::Tool, by_person: ByPerson::Unknown, circumstances };
        let (turn, is_new) = turns::begin(ledger, &Config::read(ledger)?, new, call.now)?;
        if let Some(process) = caller.process.filter(|_| caller.evidence != Evidence::Observed) {
            sessions::bind(ledger, process.key(), session, Source::Tool, call.now)?;
        }
        let done = if is_new { "recorded" } else { "was already recorded" };
        let overruled =
            if session == args.session { "" } else { "; the host has named the session, so yours is not used" };
        Ok(format!("turn {} {done} for session {session} (source: {}){overruled}", turn.index, turn.source))
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SignedArgs {
    prompt_id: Option<String>,
}

fn turn_signed(call: &Call, args: SignedArgs) -> Result<String> {
    call.ledger.read(|ledger| {
        let caller = call.caller_in(ledger)?;
        Ok(match args.prompt_id.as_ref().filter(|id| !id.is_empty()).or(caller.actor.prompt_id.as_ref()) {
            Some(prompt_id) => match (signatures::is_signed(ledger, caller.session(), prompt_id)?, caller.evidence) {
                (false, Evidence::Missing) => "unknown".into(),
                (signed, _) => signed.to_string(),
            },
            None => "unknown".into(),
        })
    })
}
