//! A batch of anchored notes, drawn for pasting into a reply.

use backchannel_text::{clip, one_line, pad, width};

use super::Anchor;
use crate::draft::Checked;
use crate::words::AnchorKind;

/// What an anchor points at, in the agent's words.
pub fn heading(kind: AnchorKind, target: &str) -> String {
    match kind {
        AnchorKind::File | AnchorKind::Checklist => one_line(target),
        AnchorKind::Prompt => "your message".into(),
        AnchorKind::Reply => "my reply".into(),
        AnchorKind::Entry => format!("#{target}"),
    }
}

pub fn draw(notes: &[Checked]) -> String {
    let mut groups: Vec<Vec<(&Anchor, &Checked)>> = Vec::new();
    for (anchor, note) in notes.iter().filter_map(|note| Some((note.anchor.as_ref()?, note))) {
        match groups.iter_mut().find(|group| (group[0].0.kind, &group[0].0.target) == (anchor.kind, &anchor.target)) {
            Some(group) => group.push((anchor, note)),
            None => groups.push(vec![(anchor, note)]),
        }
    }
    groups.into_iter().map(draw_group).collect::<Vec<_>>().join("\n\n")
}

fn draw_group(mut group: Vec<(&Anchor, &Checked)>) -> String {
    group.sort_by_key(|(anchor, _)| anchor.span.map_or(usize::MAX, |span| span.start()));
    let column = |cell: fn(&Anchor) -> Option<String>| {
        let cells: Vec<_> = group.iter().map(|(anchor, _)| cell(anchor).unwrap_or_default()).collect();
        let widest = cells.iter().map(|cell| width(cell)).max().filter(|widest| *widest > 0);
        cells.iter().map(|cell| pad(cell, widest.map_or(0, |widest| widest + 2))).collect::<Vec<_>>()
    };
    let spans = column(|anchor| anchor.span.map(|span| span.to_string()));
    let quotes = column(|anchor| anchor.quote.as_ref().map(|quote| format!("`{}`", clip(&one_line(quote), 40))));
    let mut drawn = format!("⚓ {}", heading(group[0].0.kind, &group[0].0.target));
    for (((_, note), span), quote) in group.iter().zip(spans).zip(quotes) {
        let said = format!("{} {}", note.draft.text, note.draft.face.as_deref().unwrap_or_default());
        drawn += &format!("\n   {span}{quote}» {}", one_line(&said));
    }
    drawn
}
