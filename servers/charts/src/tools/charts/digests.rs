//! The tools that write and check summary lines.

use backchannel_charts::digest::{Digest, Unit, lead_unit};
use backchannel_charts::limits::{self, MOST_POINTS};
use backchannel_charts::profile::Profile;
use backchannel_charts::{ChartError, check};
use backchannel_schema::{Result, vocabulary};
use backchannel_serve::{Call, Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{logged, reply};
use crate::tools::given;

pub fn tools() -> Vec<Tool> {
    let digest = "Write a list's summary line from each unit's emoji marker. diff units need bucket too, and take plus \
                  and minus lines. series (4+ percents) or a logged seriesKey adds a trend.";
    let summary = "Write a status checklist's summary line from each item's emoji marker. Give bucket only for a \
                   finished 🛳️. series (4+ percents) or a logged seriesKey adds a trend.";
    let check = "Check a checklist or digest (`- <marker> text` lines, then the summary). Returns each failure and the \
                 corrected summary.";
    vec![
        Tool::new("render_digest", Effect::Reads, digest, render_digest),
        Tool::new("render_checklist_summary", Effect::Reads, summary, render_checklist_summary),
        Tool::new("check_checklist", Effect::Reads, check, check_checklist),
    ]
}

/// The points of the trend. A key beats numbers that were given.
fn points(call: &Call, series: Option<Vec<f64>>, key: Option<String>) -> Result<Vec<f64>> {
    given(&key).map_or(Ok(series.unwrap_or_default()), |key| logged(call, key))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct DigestArgs {
    profile: Profile,
    units: Vec<UnitArgs>,
    series: Option<Vec<f64>>,
    series_key: Option<String>,
    /// Also name the lead unit and overall bucket
    companions: Option<bool>,
}

#[derive(Deserialize, JsonSchema)]
struct UnitArgs {
    marker: Option<String>,
    #[schemars(description = "Overrides the marker's. By profile: success/active/failure, blocking/degraded/note, \
                              chosen/open/rejected, added/modified/removed, matched/partial/missed")]
    bucket: Option<String>,
    plus: Option<u64>,
    minus: Option<u64>,
    /// In place of marker: a sublist's markers, counted as one unit
    children: Option<Vec<String>>,
}

impl UnitArgs {
    fn unit(&self, profile: Profile) -> Result<Unit, ChartError> {
        let bucket = self.bucket.as_deref();
        let unit = match (given(&self.marker), self.children.as_deref()) {
            (Some(marker), None | Some([])) => Unit::new(profile, marker, bucket)?,
            (None, Some(markers)) => {
                limits::entries("children", markers.len(), 1..=MOST_POINTS)?;
                let children = markers.iter().map(|marker| Unit::new(profile, marker, bucket));
                Digest::new(profile, &children.collect::<Result<Vec<_>, _>>()?, &[])?.nest()
            }
            _ => return Err(ChartError::new("units", "must each have either a `marker` or `children`")),
        };
        Ok(Unit { lines: [self.plus, self.minus].map(Option::unwrap_or_default), ..unit })
    }
}

fn render_digest(call: &Call, args: DigestArgs) -> Result<String> {
    let (profile, series) = (args.profile, points(call, args.series, args.series_key)?);
    reply(|| {
        let units = args.units.iter().map(|unit| unit.unit(profile)).collect::<Result<Vec<_>, _>>()?;
        let digest = Digest::new(profile, &units, &series)?;
        if args.companions != Some(true) {
            return Ok(digest.to_string());
        }
        let lead = lead_unit(profile, &units).map_or("none".into(), |at| format!("units[{at}] {}", units[at].marker));
        Ok(format!("{digest}\n\nlead: {lead}\noverall: {}", profile.bucket_name(digest.overall_bucket())))
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SummaryArgs {
    items: Vec<Item>,
    series: Option<Vec<f64>>,
    series_key: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    marker: String,
    bucket: Option<ItemBucket>,
}

vocabulary! { ItemBucket { Success = "success", Active = "active", Failure = "failure" } }

fn render_checklist_summary(call: &Call, args: SummaryArgs) -> Result<String> {
    let series = points(call, args.series, args.series_key)?;
    reply(|| {
        limits::entries("items", args.items.len(), 1..=MOST_POINTS)?;
        let unit = |item: &Item| Unit::new(Profile::Checklist, &item.marker, item.bucket.map(ItemBucket::as_str));
        let units = args.items.iter().map(unit).collect::<Result<Vec<_>, _>>()?;
        Ok(Digest::new(Profile::Checklist, &units, &series)?.to_string())
    })
}

#[derive(Deserialize, JsonSchema)]
struct CheckArgs {
    block: String,
}

fn check_checklist(_: &Call, args: CheckArgs) -> Result<String> {
    reply(|| Ok(check::block(&args.block)?.to_string()))
}
