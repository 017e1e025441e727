//! An entry in words for the person, the same at the command line and in the console.

use backchannel_schema::vocabulary::Channel;
use backchannel_text::{one_line, short_session};

use crate::anchors::block::heading;
use crate::anchors::resolve::Age;
use crate::recall::Entry;
use crate::words::{AnchorKind, Delta, Position};

impl Entry {
    pub fn label(&self) -> &'static str {
        match (self.channel, self.position) {
            (Channel::Signature, Some(Position::Open)) => "sign open",
            (Channel::Signature, Some(Position::Close)) => "sign close",
            (channel, _) => channel.as_str(),
        }
    }

    /// The entry's own words, with its faces.
    pub fn said(&self) -> String {
        let arrow = self.delta.map(|delta| match delta {
            Delta::Up => "↑",
            Delta::Down => "↓",
            Delta::Steady => "→",
        });
        let face = format!("{}{}", self.uncertain.map_or("", |_| "❓"), self.face.as_deref().unwrap_or_default());
        let stem = self
            .stem
            .filter(|stem| !self.text.to_lowercase().starts_with(stem.as_str()))
            .map(|stem| format!("{stem};"));
        let withdrawn = self.verbatim.as_ref().map(|words| format!("✗ \"{words}\" →"));
        let progress = self.title.as_ref().zip(self.percent).map(|(title, percent)| format!("{title}: {percent}%"));
        let text = progress.as_deref().filter(|_| self.text.contains('\n')).unwrap_or(&self.text);
        let parts = match self.channel {
            Channel::Signature => {
                [arrow, Some(&face), self.context_emoji.as_deref(), stem.as_deref(), withdrawn.as_deref(), Some(text)]
            }
            _ => [withdrawn.as_deref(), Some(text), Some(&face), None, None, None],
        };
        one_line(&parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    /// What it corrects, and what else qualifies it.
    pub fn qualifiers(&self) -> Vec<String> {
        let link = self.corrects_kind.zip(self.corrects_id).map(|(kind, id)| format!("{kind} #{id}"));
        let qualifiers = [
            link.map(|link| self.outcome.map_or(link.clone(), |outcome| format!("{link}: {outcome}"))),
            self.divergence_kind.map(|kind| kind.to_string()),
            self.confidence.map(|ground| ground.to_string()),
            self.resolve_by.as_ref().map(|day| format!("due {day}")),
            self.silence.map(|silence| format!("silence: {silence}")),
            self.agent_id.as_ref().map(|agent| format!("subagent {}", short_session(agent))),
        ];
        qualifiers.into_iter().flatten().collect()
    }

    /// What it is pinned to, and whether that is still there.
    pub fn anchor(&self) -> Option<String> {
        self.anchor_kind.zip(self.anchor_target.as_ref()).map(|(kind, target)| {
            let moved = self.anchor_moved_to.as_ref().map(|to| format!("→{to}")).unwrap_or_default();
            let quote = self.anchor_quote.as_ref().map(|quote| format!("`{quote}`")).unwrap_or_default();
            let worth_saying = |age: &Age| {
                matches!(age, Age::Moved | Age::Orphaned) || (kind == AnchorKind::File && *age == Age::Distant)
            };
            let age = self.anchor_status.filter(worth_saying).map(|age| format!("({age})")).unwrap_or_default();
            format!(
                "⚓ {} {}{moved} {quote} {age}",
                heading(kind, target),
                self.anchor_span.as_deref().unwrap_or_default()
            )
        })
    }
}
