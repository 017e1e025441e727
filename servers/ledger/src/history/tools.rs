use backchannel_schema::{Error, Result};
use backchannel_serve::{Call, Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Chart, DEFAULT_DAYS, Destination, Rendered, Request, Scale, Shown, draw};

pub fn tools() -> Vec<Tool> {
    let about = "Draw the ledger's last days (default 90) as a PNG. Returns its path; read that file to see it.";
    vec![Tool::new("render_history_png", Effect::Adds, about, render_history_png)]
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Args {
    days: Option<u32>,
    chart: Option<Chart>,
    /// Filters signatures
    project: Option<String>,
    series_key: Option<String>,
    /// 1, or 2 (default, 1920x1440)
    scale: Option<u32>,
    /// A bare .png name
    out: Option<String>,
    overwrite: Option<bool>,
}

fn render_history_png(call: &Call, args: Args) -> Result<String> {
    let scale = args.scale.map_or(Ok(Scale::default()), Scale::try_from).map_err(Error::Refused)?;
    let destination = match args.out {
        Some(name) => Destination::named(name, args.overwrite.unwrap_or(false))?,
        None => Destination::dated(),
    };
    let [project, series_key] = [args.project, args.series_key].map(|name| name.filter(|name| !name.trim().is_empty()));
    let (days, chart) = (args.days.unwrap_or(DEFAULT_DAYS), args.chart.unwrap_or(Chart::Dashboard));
    let request = Request { days, chart, scale, project, series_key };
    let Rendered { path, shown: Shown { days, signatures, need_weeks, checklist_series } } =
        draw(&call.ledger, &request, &destination, call.now)?;
    Ok(format!(
        "{}\n{signatures} signatures, {need_weeks} need weeks, {checklist_series} checklist series in the last {days} days",
        path.display()
    ))
}
