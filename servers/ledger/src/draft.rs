//! An entry as an agent states it, and the rules that it must meet.

use backchannel_hosts::Caller;
use backchannel_schema::time::parse_date;
use backchannel_schema::vocabulary::{Channel, LinkKind, TurnKind};
use backchannel_schema::{Config, Problems, Result, keys};
use rusqlite::{Connection, OptionalExtension};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::anchors::{Anchor, Pin};
use crate::words::{AnchorKind, Confidence, Delta, DivergenceKind, Effort, Modality, Outcome, Position, Silence, Stem};

/// What is said, on which channel, and all that may qualify it.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Draft {
    pub channel: Channel,
    /// One short line; at most 200 characters by default
    pub text: String,
    /// An emoji
    pub face: Option<String>,
    pub divergence_kind: Option<DivergenceKind>,
    /// How you know; predicted makes a forecast
    pub confidence: Option<Confidence>,
    /// When a forecast is due, YYYY-MM-DD
    pub resolve_by: Option<String>,
    /// An earlier entry's id; needs correctsKind
    pub corrects_id: Option<i64>,
    /// retracts: it was wrong. amends: a detail was. resolves: closes a forecast, with outcome
    pub corrects_kind: Option<LinkKind>,
    pub outcome: Option<Outcome>,
    /// The withdrawn words, exactly. For a claim with no entry, use alone on divergence
    pub verbatim: Option<String>,
    /// What a reported absence means
    pub silence: Option<Silence>,
    pub anchor_kind: Option<AnchorKind>,
    /// As in annotate
    pub anchor_target: Option<String>,
    pub anchor_span: Option<String>,
    pub anchor_quote: Option<String>,
    /// For a signature, like the next five
    pub position: Option<Position>,
    pub delta: Option<Delta>,
    pub stem: Option<Stem>,
    pub uncertain: Option<bool>,
    pub context_emoji: Option<String>,
    /// Commit type
    pub cctype: Option<String>,
    /// For a checklist, like the next five
    pub series_key: Option<String>,
    pub title: Option<String>,
    pub succ: Option<u32>,
    pub active: Option<u32>,
    pub fail: Option<u32>,
    /// 0-100
    pub percent: Option<u32>,
    pub modality: Option<Modality>,
    /// false if your reply does not show it
    pub visible: Option<bool>,
    /// This and the rest: only where no hook runs
    pub session: Option<String>,
    pub prompt_id: Option<String>,
    pub project: Option<String>,
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub turn: Option<TurnKind>,
}

/// A draft that may be appended.
#[derive(Debug)]
pub struct Checked {
    pub(crate) draft: Draft,
    pub anchor: Option<Anchor>,
    /// The channel of the entry that it corrects.
    pub target_channel: Option<Channel>,
}

impl Checked {
    /// For a draft with no link or anchor, that the ledger built from what it has checked in another way.
    pub(crate) fn vouched(draft: Draft) -> Self {
        Self { draft, anchor: None, target_channel: None }
    }
}

impl Draft {
    /// Applies every rule, and adds what is wrong to `problems`. The result is of use only if nothing is.
    pub fn check(
        mut self,
        ledger: &Connection,
        config: &Config,
        caller: &Caller,
        problems: &mut Problems,
    ) -> Result<Checked> {
        let channels = config.channels();
        if !channels.contains(&self.channel) {
            let open: Vec<_> = channels.iter().map(|channel| channel.as_str()).collect();
            problems.add(format!("`channel`: {} is switched off; use one of {}", self.channel, open.join(", ")));
        }
        problems.check_text("text", &self.text, config.max_chars(self.channel));
        self.check_sizes(problems);
        self.check_forecast(config, problems);
        let target_channel = self.check_link(ledger, problems)?;
        let pin = Pin {
            kind: self.anchor_kind,
            target: self.anchor_target.take(),
            span: self.anchor_span.take(),
            quote: self.anchor_quote.take(),
        };
        Ok(Checked { anchor: pin.check(ledger, caller, problems)?, draft: self, target_channel })
    }

    fn check_link(&self, ledger: &Connection, problems: &mut Problems) -> Result<Option<Channel>> {
        let Self { corrects_id, corrects_kind, outcome, verbatim, .. } = self;
        let resolves = *corrects_kind == Some(LinkKind::Resolves);
        let may_quote = corrects_kind.map_or(self.channel == Channel::Divergence, |_| !resolves);
        for (wrong, problem) in [
            (
                corrects_id.is_some() && corrects_kind.is_none(),
                "`correctsId` needs `correctsKind`: retracts, amends or resolves",
            ),
            (
                corrects_id.is_none() && corrects_kind.is_some(),
                "`correctsKind` needs `correctsId`; for a claim with no entry, give only `verbatim`, on divergence",
            ),
            (outcome.is_some() && !resolves, "`outcome` needs `correctsKind` resolves"),
            (outcome.is_none() && resolves, "`correctsKind` resolves needs `outcome`: hit, miss or void"),
            (
                verbatim.is_some() && !may_quote,
                "`verbatim` goes with `correctsKind` retracts or amends, or alone on divergence",
            ),
        ] {
            problems.add_if(wrong, problem);
        }
        let Some(id) = corrects_id else { return Ok(None) };
        let mut select = ledger.prepare_cached("SELECT channel, confidence FROM entries WHERE id = ?")?;
        let target: Option<(Channel, Option<Confidence>)> = select.query_row([id], |row| row.try_into()).optional()?;
        match target {
            None => problems.add(format!("`correctsId`: there is no entry #{id}; `recall` gives the ids")),
            Some((_, ground)) if resolves && ground != Some(Confidence::Predicted) => {
                problems.add(format!(
                    "`correctsId`: #{id} is not a forecast; resolves needs one with `confidence` predicted"
                ));
            }
            Some(_) => {}
        }
        Ok(target.map(|(channel, _)| channel))
    }

    fn check_sizes(&mut self, problems: &mut Problems) {
        for (name, value, limit) in [
            ("face", &mut self.face, 16),
            ("contextEmoji", &mut self.context_emoji, 16),
            ("cctype", &mut self.cctype, 40),
            ("title", &mut self.title, 200),
            ("project", &mut self.project, 200),
            ("model", &mut self.model, 200),
        ] {
            value.take_if(|text| text.trim().is_empty());
            value.iter().for_each(|text| problems.check_text(name, text, limit));
        }
        self.verbatim.iter().for_each(|text| problems.check_text("verbatim", text, 2000));
        self.series_key.iter().for_each(|text| problems.check_text("seriesKey", text, 200));
        problems.add_if(self.percent.is_some_and(|percent| percent > 100), "`percent` must be from 0 to 100");
        problems.add_if(self.percent.is_some() && self.series_key.is_none(), "`percent` needs `seriesKey`");
    }

    fn check_forecast(&mut self, config: &Config, problems: &mut Problems) {
        let predicted = self.confidence == Some(Confidence::Predicted);
        let off = predicted && !config.flag(&keys::FORECAST);
        problems.add_if(off, "`confidence`: forecasts are switched off; use verified, recalled, inferred or guessed");
        if let Some(day) = &mut self.resolve_by {
            problems.add_if(!predicted, "`resolveBy` needs `confidence` predicted");
            match parse_date(day) {
                Some(date) => *day = date.to_string(),
                None => problems.add("`resolveBy` is not a date; write it as YYYY-MM-DD"),
            }
        }
    }
}
