//! The tools that take a `form`. Each form needs some of its tool's arguments and ignores the rest.

use backchannel_charts::ChartError;
use backchannel_charts::bar::{self, RangeStyle};
use backchannel_charts::glyph::{self, Direction, Weather};
use backchannel_charts::limits::{self, MOST_ROWS};
use backchannel_charts::rows::{self, Fill, Row, RowStyle, Tile};
use backchannel_charts::series::{self, FEWEST_POINTS, Outcome, Scale};
use backchannel_charts::timeline::{self, Milestone};
use backchannel_diagrams::fsl;
use backchannel_schema::{Result, refuse, vocabulary};
use backchannel_serve::{Call, Effect, Tool};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{logged, reply};
use crate::tools::given;

pub fn tools() -> Vec<Tool> {
    let series = "Draw a series as a strip. sparkline, braille: data (4+ points) or a logged seriesKey; the default \
                  scale clamps to 0-100, so use relative for other data. winloss: outcomes.";
    let bar = "Draw one text bar. progress: percent. bullet: value, target, max, cells=10. diverging: value, maxAbs, \
               cellsPerSide=6. stacked: success, activePending, failure, width=16. range: value, min, max, style. \
               boxwhisker: min, q1, median, q3, max, width=16.";
    let rows = "Draw values on one scale. comparison: rows, width=20, style=bar. tilegrid: grid (null is a gap), fill; \
                tiles need label and value 0-100 (abbr-shade), glyph (custom), or else value.";
    let timeline = "Draw stages in order. rail, colored (allows failed): milestones. dependency: steps, currentIndex \
                    from 0. fsl: transitions, activeState.";
    let glyph =
        "Draw an inline sign. trend: text, direction. stars: score, max=5. retry: available, spent. weather: state.";
    vec![
        Tool::new("render_series", Effect::Reads, series, render_series),
        Tool::new("render_bar", Effect::Reads, bar, render_bar),
        Tool::new("render_rows", Effect::Reads, rows, render_rows),
        Tool::new("render_timeline", Effect::Reads, timeline, render_timeline),
        Tool::new("render_glyph", Effect::Reads, glyph, render_glyph),
    ]
}

fn need<T>(argument: &'static str, given: Option<T>) -> Result<T, ChartError> {
    given.ok_or_else(|| ChartError::new(argument, "is missing, and this `form` needs it"))
}

vocabulary! { SeriesForm { Sparkline = "sparkline", Braille = "braille", Winloss = "winloss" } }

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SeriesArgs {
    form: SeriesForm,
    data: Option<Vec<f64>>,
    scale: Option<Scale>,
    series_key: Option<String>,
    outcomes: Option<Vec<Outcome>>,
}

fn render_series(call: &Call, args: SeriesArgs) -> Result<String> {
    let strip = match args.form {
        SeriesForm::Sparkline => series::sparkline,
        SeriesForm::Braille => series::braille,
        SeriesForm::Winloss => return reply(|| series::winloss(&need("outcomes", args.outcomes)?)),
    };
    match (given(&args.series_key), args.data) {
        (Some(key), _) => {
            let percents = logged(call, key)?;
            if percents.len() < FEWEST_POINTS {
                refuse!("`seriesKey` must have at least {FEWEST_POINTS} logged points, not {}", percents.len());
            }
            reply(|| strip(&percents, Scale::Absolute))
        }
        (None, Some(data)) => reply(|| strip(&data, args.scale.unwrap_or_default())),
        (None, None) => refuse!("`data` or `seriesKey` is missing, and this `form` needs one of them"),
    }
}

vocabulary! {
    BarForm {
        Progress = "progress", Bullet = "bullet", Diverging = "diverging", Stacked = "stacked", Range = "range",
        Boxwhisker = "boxwhisker",
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct BarArgs {
    form: BarForm,
    percent: Option<f64>,
    value: Option<f64>,
    target: Option<f64>,
    max: Option<f64>,
    max_abs: Option<f64>,
    success: Option<f64>,
    active_pending: Option<f64>,
    failure: Option<f64>,
    min: Option<f64>,
    q1: Option<f64>,
    median: Option<f64>,
    q3: Option<f64>,
    cells: Option<i64>,
    cells_per_side: Option<i64>,
    width: Option<i64>,
    style: Option<RangeStyle>,
}

fn render_bar(_: &Call, args: BarArgs) -> Result<String> {
    let (value, min, max) = (|| need("value", args.value), || need("min", args.min), || need("max", args.max));
    let width = args.width.unwrap_or(16);
    reply(|| match args.form {
        BarForm::Progress => bar::progress(need("percent", args.percent)?),
        BarForm::Bullet => bar::bullet(value()?, need("target", args.target)?, max()?, args.cells.unwrap_or(10)),
        BarForm::Diverging => bar::diverging(value()?, need("maxAbs", args.max_abs)?, args.cells_per_side.unwrap_or(6)),
        BarForm::Stacked => bar::stacked(
            need("success", args.success)?,
            need("activePending", args.active_pending)?,
            need("failure", args.failure)?,
            width,
        ),
        BarForm::Range => bar::range(value()?, min()?, max()?, need("style", args.style)?),
        BarForm::Boxwhisker => bar::boxwhisker(
            [min()?, need("q1", args.q1)?, need("median", args.median)?, need("q3", args.q3)?, max()?],
            width,
        ),
    })
}

vocabulary! { RowsForm { Comparison = "comparison", Tilegrid = "tilegrid" } }

#[derive(Deserialize, JsonSchema)]
struct RowsArgs {
    form: RowsForm,
    rows: Option<Vec<Row>>,
    width: Option<i64>,
    style: Option<RowStyle>,
    grid: Option<Vec<Vec<Option<Tile>>>>,
    fill: Option<Fill>,
}

fn render_rows(_: &Call, args: RowsArgs) -> Result<String> {
    reply(|| match args.form {
        RowsForm::Comparison => {
            rows::comparison(&need("rows", args.rows)?, args.width.unwrap_or(20), args.style.unwrap_or_default())
        }
        RowsForm::Tilegrid => rows::tilegrid(&need("grid", args.grid)?, need("fill", args.fill)?),
    })
}

vocabulary! { TimelineForm { Rail = "rail", Colored = "colored", Dependency = "dependency", Fsl = "fsl" } }

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TimelineArgs {
    form: TimelineForm,
    milestones: Option<Vec<Milestone>>,
    steps: Option<Vec<String>>,
    current_index: Option<i64>,
    transitions: Option<Vec<Transition>>,
    active_state: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Transition {
    from: String,
    to: String,
    action: Option<String>,
}

fn render_timeline(_: &Call, args: TimelineArgs) -> Result<String> {
    reply(|| match args.form {
        TimelineForm::Rail => timeline::rail(&need("milestones", args.milestones)?),
        TimelineForm::Colored => timeline::colored(&need("milestones", args.milestones)?),
        TimelineForm::Dependency => {
            timeline::dependency(&need("steps", args.steps)?, need("currentIndex", args.current_index)?)
        }
        TimelineForm::Fsl => state_machine(&need("transitions", args.transitions)?, given(&args.active_state)),
    })
}

fn state_machine(transitions: &[Transition], active: Option<&str>) -> Result<String, ChartError> {
    limits::entries("transitions", transitions.len(), 1..=MOST_ROWS)?;
    let checked = |transition: &Transition| {
        Ok(fsl::Transition {
            from: limits::name("transitions[].from", &transition.from)?,
            to: limits::name("transitions[].to", &transition.to)?,
            action: given(&transition.action)
                .map(|action| limits::label("transitions[].action", action))
                .transpose()?,
        })
    };
    let active = active.map(|state| limits::label("activeState", state)).transpose()?;
    Ok(fsl::write(&transitions.iter().map(checked).collect::<Result<Vec<_>, ChartError>>()?, active.as_deref()))
}

vocabulary! { GlyphForm { Trend = "trend", Stars = "stars", Retry = "retry", Weather = "weather" } }

#[derive(Deserialize, JsonSchema)]
struct GlyphArgs {
    form: GlyphForm,
    text: Option<String>,
    direction: Option<Direction>,
    score: Option<f64>,
    max: Option<i64>,
    available: Option<i64>,
    spent: Option<i64>,
    state: Option<Weather>,
}

fn render_glyph(_: &Call, args: GlyphArgs) -> Result<String> {
    reply(|| match args.form {
        GlyphForm::Trend => glyph::trend(&need("text", args.text)?, need("direction", args.direction)?),
        GlyphForm::Stars => glyph::stars(need("score", args.score)?, args.max.unwrap_or(5)),
        GlyphForm::Retry => glyph::retry(need("available", args.available)?, need("spent", args.spent)?),
        GlyphForm::Weather => Ok(glyph::weather(need("state", args.state)?).into()),
    })
}
