use merman_model::families::sequence::{
    SequenceControlKind as Kind, SequenceControlRole as Role, SequenceDiagramModel, SequenceMessage,
    SequenceMessageKind, SequenceMessageMarker as Marker, SequenceMessagePayload, SequenceMessageStroke,
    SequenceNotePlacement,
};

use super::markup::{self, Syntax};
use crate::Error;
use crate::graph::{Edge, Head, Stroke};
use crate::sequence::{self, Actor, Placement, Sequence, Step, Team};

pub fn sequence(model: &SequenceDiagramModel, title: String) -> Result<Sequence, Error> {
    sequence::check_size(model.actor_order.len(), model.messages.len())?;
    let mut sequence = Sequence { title: model.title.as_deref().map_or(Ok(title), text)?, ..Sequence::default() };
    for id in &model.actor_order {
        let actor = model.actors.get(id);
        let label = text(actor.map_or(id, |actor| &actor.description))?;
        sequence.actors.push(Actor {
            id: id.clone(),
            label,
            is_person: actor.is_some_and(|actor| actor.actor_type == "actor"),
        });
    }
    if sequence.actors.is_empty() {
        return Err(Error::Invalid("the diagram has no participants; add a line such as `a->>b: hello`".to_owned()));
    }
    let find = |id: &String| model.actor_order.iter().position(|known| known == id);
    for team in &model.boxes {
        let members = || team.actor_keys.iter().filter_map(find);
        if let (Some(first), Some(last)) = (members().min(), members().max()) {
            sequence.teams.push(Team { name: text(team.name.as_deref().unwrap_or(""))?, first, last });
        }
    }
    let mut numbering = Numbering { next: 1.0, step: 1.0, shown: false };
    for (index, message) in model.messages.iter().enumerate() {
        let ends = [&message.from, &message.to].map(|id| id.as_ref().and_then(find));
        let actors = 0..sequence.actors.len();
        sequence.steps.extend(
            actors
                .clone()
                .filter(|&actor| model.created_actor_message_index_at(actor) == Some(index))
                .map(Step::Create),
        );
        sequence.steps.extend(step(message, ends, &mut numbering)?);
        sequence.steps.extend(
            actors.filter(|&actor| model.destroyed_actor_message_index_at(actor) == Some(index)).map(Step::Destroy),
        );
    }
    Ok(sequence)
}

/// Settles what is a comment, if this is a sequence diagram. Mermaid takes a line that starts with one `%` for a
/// comment, and merman does not. Both would cut `merge PR #12` short, which no author means.
pub fn with_plain_comments(source: String) -> String {
    if !source.lines().any(|line| line.trim_start().starts_with("sequenceDiagram")) {
        return source;
    }
    let mut out = String::with_capacity(source.len());
    for line in source.split_inclusive('\n') {
        let (head, text) = line.split_at(line.find(':').unwrap_or(line.len()));
        let start = head.trim_start();
        if start.starts_with('%') && !start.starts_with("%%") {
            out.push('\n');
            continue;
        }
        let speaks = ["->", "-x", "-)"].iter().any(|arrow| head.contains(arrow))
            || start.get(..5).is_some_and(|word| word.eq_ignore_ascii_case("note "));
        out.push_str(head);
        for (at, c) in text.char_indices() {
            let is_text = c == '#'
                && speaks
                && (!text[..at].ends_with(' ') || !text[at + 1..].starts_with(' '))
                && !markup::is_entity(&text[at + 1..], |c| c.is_ascii_alphanumeric());
            if is_text { out.push_str("#35;") } else { out.push(c) }
        }
    }
    out
}

fn text(label: &str) -> Result<String, Error> {
    markup::text(label, Syntax::Plain)
}

/// The state of `autonumber`.
struct Numbering {
    next: f64,
    step: f64,
    shown: bool,
}

fn step(message: &SequenceMessage, ends: [Option<usize>; 2], numbering: &mut Numbering) -> Result<Option<Step>, Error> {
    let label = text(message.message_text())?;
    if let SequenceMessagePayload::Autonumber(change) = &message.message {
        let (next, step) = (change.start.unwrap_or(numbering.next), change.step.unwrap_or(numbering.step));
        *numbering = Numbering { next, step, shown: change.visible };
    }
    if let (Some(signal), [Some(from), Some(to)]) = (message.signal_semantics(), ends) {
        let label =
            if numbering.shown { format!("{}. {label}", (numbering.next * 100.0).round() / 100.0) } else { label };
        numbering.next += numbering.step;
        let stroke = if signal.stroke == SequenceMessageStroke::Dotted { Stroke::Dotted } else { Stroke::Solid };
        let (tail, head) = (head(signal.source_marker), head(signal.target_marker));
        return Ok(Some(Step::Message(Edge { from, to, label, stroke, tail, head })));
    }
    // A `rect` only colours the background.
    if let Some(control) = message.control_semantics().filter(|control| control.kind != Kind::Rect) {
        let heading =
            |keyword: &str| if label.is_empty() { keyword.to_owned() } else { format!("{keyword} [{label}]") };
        return Ok(Some(match control.role {
            Role::Start => Step::Open(heading(control.kind.keyword())),
            Role::Separator => Step::Divide(heading(control.kind.separator_keyword().unwrap_or("else"))),
            Role::End => Step::Close,
        }));
    }
    let Some(actor) = ends[0] else { return Ok(None) };
    Ok(match message.semantic_kind() {
        SequenceMessageKind::ActivationStart => Some(Step::Activate(actor)),
        SequenceMessageKind::ActivationEnd => Some(Step::Deactivate(actor)),
        SequenceMessageKind::Note => {
            let other = ends[1].unwrap_or(actor);
            let placement = match message.note_placement() {
                Some(SequenceNotePlacement::LeftOf) => Placement::LeftOf(actor),
                Some(SequenceNotePlacement::RightOf) => Placement::RightOf(actor),
                _ => Placement::Over(actor.min(other), actor.max(other)),
            };
            Some(Step::Note(placement, label))
        }
        _ => None,
    })
}

fn head(marker: Marker) -> Option<Head> {
    match marker {
        Marker::None => None,
        Marker::Cross => Some(Head::Cross),
        Marker::Filled | Marker::FilledHalfTop | Marker::FilledHalfBottom => Some(Head::Arrow),
        Marker::Point | Marker::OpenHalfTop | Marker::OpenHalfBottom => Some(Head::Open),
    }
}
