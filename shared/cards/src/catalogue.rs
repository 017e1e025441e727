//! Every type of card.

use serde::Deserialize;
use serde_json::Value;

use crate::data::parse;
use crate::kinds::{correlation, distribution, evolution, flow, ranking, text, whole, work};
use crate::{Drawn, Fault};

pub struct Category {
    pub key: &'static str,
    pub label: &'static str,
    /// What its cards answer.
    pub question: &'static str,
}

pub struct CardType {
    pub name: &'static str,
    /// The key of its [`Category`].
    pub category: &'static str,
    pub summary: &'static str,
    /// Its `data`, with `?` on what may be left out.
    pub shape: &'static str,
    draw: fn(&Value) -> Drawn,
}

#[derive(Deserialize)]
pub struct Example {
    pub title: String,
    pub data: Value,
}

impl CardType {
    pub fn named(name: &str) -> Option<&'static Self> {
        TYPES.iter().find(|kind| kind.name.eq_ignore_ascii_case(name.trim()))
    }

    /// One `<div class="kit">`.
    pub fn draw(&self, data: &Value) -> Result<String, Fault> {
        Ok(maud::html! { div.kit { ((self.draw)(data)?) } }.into_string())
    }

    pub fn example(&self) -> Example {
        let all: Value = serde_json::from_str(include_str!("../assets/examples.json")).expect("the examples are JSON");
        Example::deserialize(&all[self.name]).expect("each type has an example")
    }
}

macro_rules! catalogue {
    ($($key:literal $label:literal $question:literal {
        $($name:ident($module:ident, $shape:expr) $summary:literal,)+
    })+) => {
        pub const CATEGORIES: &[Category] = &[$(Category { key: $key, label: $label, question: $question }),+];

        pub static TYPES: &[CardType] = &[$($(CardType {
            name: stringify!($name),
            category: $key,
            summary: $summary,
            shape: $shape,
            draw: |data| $module::$name(parse(data)?),
        }),+),+];
    };
}

const ITEMS: &str = "{items: [{label, value}], unit?}";
const SAMPLES: &str = "{series: [{name, values: [number]}], unit?}";
const GRID: &str = "{labels: [text], series: [{name, values: [one number for each label]}], unit?}";
const POINTS: &str = "{points: [{x, y, size?, label?, group?}], xLabel?, yLabel?}";
const LINKS: &str = "{links: [{from, to, value?}], unit?}";
const TEXT: &str = "{text}";

catalogue! {
    "distribution" "Distribution" "How are the values spread?" {
        histogram(distribution, SAMPLES) "Counts of raw values in equal bins",
        boxplot(distribution, SAMPLES) "Median, quartiles and outliers of each series",
        violin(distribution, SAMPLES) "The density of each series, with its median",
        ridgeline(distribution, SAMPLES) "Overlapping densities, to show a drift",
    }
    "correlation-and-multivariate" "Correlation" "What moves with what?" {
        bubble(correlation, POINTS) "A scatter plot; size sets the area, group the colour",
        connectedscatter(correlation, POINTS) "Points joined in the order given",
        correlogram(correlation, SAMPLES) "Pearson's r for each pair of series, which are equally long",
        radar(correlation, GRID) "Profiles over 3 to 12 labels, on one scale",
    }
    "ranking-and-comparison" "Ranking" "Which is largest, and is it enough?" {
        chart(ranking, ITEMS) "Bars in the order given, negative ones too",
        lollipop(ranking, ITEMS) "A ranking, sorted from the largest",
        dotplot(ranking, GRID) "A dot for each series on each label's line",
        funnel(ranking, ITEMS) "What is left at each stage",
        bullet(ranking, "{label, value, target, unit?}") "One value against its target",
        gauge(ranking, "{value, max, min?, label?, unit?}") "One value within its range",
    }
    "part-of-a-whole" "Part of a whole" "What is it made of?" {
        pie(whole, ITEMS) "Up to 8 shares of a total",
        treemap(whole, ITEMS) "Many shares, as areas",
        stackedbar(whole, GRID) "The parts of each label's total",
        waterfall(whole, ITEMS) "A start, the changes to it, and where they end",
        progressring(whole, "{items: [{label, value, max?}]}") "How far along each is, out of max or 100",
    }
    "evolution" "Evolution" "How has it changed?" {
        line(evolution, GRID) "A line for each series; null leaves a gap",
        stackedarea(evolution, GRID) "A total and its parts over time",
        streamgraph(evolution, GRID) "Parts over time, around a centre",
        bump(evolution, GRID) "Ranks over time; the largest value is first",
        slope(evolution, GRID) "Before and after: exactly 2 labels",
        heatmap(evolution, GRID) "A shaded row for each series; null leaves a gap",
        timeline(evolution, "{events: [{when, label, detail?}]}") "What happened, in the order given",
    }
    "flow-and-relationship" "Flow" "What leads to what?" {
        flow(flow, LINKS) "A Sankey diagram; the links form no cycle",
        arc(flow, LINKS) "Ties between names, as arcs",
        graph(text, TEXT) "A mermaid flowchart",
    }
    "text-and-code" "Text and code" "What exactly does it say?" {
        markdown(text, TEXT) "Markdown, with math, code and flowcharts",
        code(text, "{text, language?}") "Highlighted source",
        diff(text, TEXT) "A unified diff",
        formula(text, TEXT) "TeX, without its dollar signs",
        table(text, "{columns: [text], rows: [[one cell for each column]]}") "Rows of words and numbers",
    }
    "work-and-lists" "Work lists" "Where does the work stand?" {
        checklist(work, "{items: [{label, state?: todo|doing|done|blocked, detail?}]}") "Steps and their states",
        kanban(work, "{columns: [{name, cards: [text]}]}") "Work by stage",
        gantt(work, "{tasks: [{label, start, end, done?: 0..100}], today?}") "A schedule; dates are YYYY-MM-DD",
        burndown(work, "{labels: [text], remaining: [number], unit?}") "What is left on each day so far",
        risk(work, "{risks: [{label, likelihood: 1..5, impact: 1..5}]}") "Risks by likelihood and impact",
    }
}
