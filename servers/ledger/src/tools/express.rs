use backchannel_hosts::{Caller, Evidence, NO_SESSION};
use backchannel_schema::vocabulary::Channel;
use backchannel_schema::{Config, Problems, Result, keys, refuse};
use backchannel_serve::{Call, Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::anchors::{block, resolve};
use crate::draft::{Checked, Draft};
use crate::entries::{self, Recorded};
use crate::words::{AnchorKind, Confidence, Door};

const MOST_NOTES: usize = 25;

pub fn tools() -> Vec<Tool> {
    let about = "Record one entry in the person's ledger: a need, idea, doubt, forecast or retraction. \
                 Most need only channel and text.";
    let express = Tool::new("express", Effect::Adds, about, express).always_loaded().shaped(|config, schema| {
        offer_channels(config, schema);
        let offered =
            Confidence::ALL.iter().filter(|ground| **ground != Confidence::Predicted || config.flag(&keys::FORECAST));
        schema["properties"]["confidence"]["enum"] = json!(offered.collect::<Vec<_>>());
    });
    let about = "Pin 1-25 remarks to files, quotes or entries, all or none. Returns a block to paste.";
    let annotate = Tool::new("annotate", Effect::Adds, about, annotate)
        .shaped(|config, schema| offer_channels(config, &mut schema["properties"]["notes"]["items"]));
    vec![express, annotate]
}

fn offer_channels(config: &Config, object: &mut Value) {
    object["properties"]["channel"]["enum"] = json!(config.channels());
}

fn express(call: &Call, draft: Draft) -> Result<String> {
    call.ledger.write(|ledger| {
        let config = Config::read(ledger)?;
        let caller = call.caller_in(ledger)?.claiming(ledger, draft.session.as_deref(), draft.prompt_id.as_deref())?;
        let link = draft.corrects_kind.zip(draft.corrects_id);
        let mut problems = Problems::default();
        let entry = draft.check(ledger, &config, &caller, &mut problems)?;
        problems.into_result()?;
        let Recorded { id, uuid } = entries::append(ledger, &config, &caller, &entry, Door::Tool, call.now)?;
        let link =
            link.zip(entry.target_channel).map(|((kind, target), channel)| format!(", {kind} #{target} ({channel})"));
        Ok(format!(
            "recorded #{id} {uuid}{}{}{}",
            link.unwrap_or_default(),
            session_advice(&caller),
            orphaned(&caller, &entry)
        ))
    })
}

#[derive(Deserialize, JsonSchema)]
struct AnnotateArgs {
    notes: Vec<Note>,
    session: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Note {
    channel: Channel,
    text: String,
    face: Option<String>,
    anchor_kind: AnchorKind,
    /// Path in the project, seriesKey or entry id. Omit for this turn's prompt or reply
    anchor_target: Option<String>,
    /// File: L40 or L40-52. Message: #2 (occurrence). Checklist: @3
    anchor_span: Option<String>,
    /// Exact words, at most 120 characters. Required for prompt and reply
    anchor_quote: Option<String>,
}

fn annotate(call: &Call, args: AnnotateArgs) -> Result<String> {
    if !(1..=MOST_NOTES).contains(&args.notes.len()) {
        refuse!("`notes` has {} notes; give 1 to {MOST_NOTES}", args.notes.len());
    }
    call.ledger.write(|ledger| {
        let config = Config::read(ledger)?;
        let caller = call.caller_in(ledger)?.claiming(ledger, args.session.as_deref(), None)?;
        let (mut problems, mut notes, mut ids) = (Problems::default(), Vec::new(), Vec::new());
        for (index, note) in args.notes.into_iter().enumerate() {
            let Note { channel, text, face, anchor_kind, anchor_target, anchor_span, anchor_quote } = note;
            let draft = Draft {
                channel,
                text,
                face,
                anchor_kind: Some(anchor_kind),
                anchor_target,
                anchor_span,
                anchor_quote,
                ..Draft::default()
            };
            let mut own = Problems::default();
            notes.push(draft.check(ledger, &config, &caller, &mut own)?);
            problems.add_all(&format!("note {index}"), own);
        }
        problems.into_result()?;
        for note in &notes {
            ids.push(format!("#{}", entries::append(ledger, &config, &caller, note, Door::Tool, call.now)?.id));
        }
        let orphans: String = notes.iter().map(|note| orphaned(&caller, note)).collect();
        Ok(format!("recorded {}{}{orphans}\n\n{}", ids.join(", "), session_advice(&caller), block::draw(&notes)))
    })
}

fn orphaned(caller: &Caller, entry: &Checked) -> String {
    let flaw = entry.anchor.as_ref().and_then(|anchor| resolve::flaw(&caller.project, anchor));
    flaw.map(|flaw| format!("\norphaned already: {flaw}")).unwrap_or_default()
}

fn session_advice(caller: &Caller) -> String {
    match caller.evidence {
        Evidence::Missing => format!(" — filed under session '{NO_SESSION}'; call begin_turn first to name yours"),
        Evidence::Observed | Evidence::Claimed => String::new(),
    }
}
