use chrono::NaiveDate;
use maud::html;
use serde::Deserialize;

use crate::Drawn;
use crate::axis::Axis;
use crate::data::{Label, List, Number, extent, require};
use crate::figures::{amount, percent};
use crate::parts::{at, between, row, shade};
use crate::plot::Plot;
use crate::sheet::Tone;

#[derive(Deserialize)]
pub struct Checklist {
    items: List<Step, 200>,
}

#[derive(Deserialize)]
struct Step {
    label: Label,
    state: Option<State>,
    #[serde(default)]
    detail: Label,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum State {
    Todo,
    Doing,
    Done,
    Blocked,
}

pub fn checklist(Checklist { items }: Checklist) -> Drawn {
    let done = items.iter().filter(|step| step.state == Some(State::Done)).count();
    Ok(html! {
        ul.kit-steps {
            @for step in items.iter() {
                @let (word, mark) = match step.state.unwrap_or(State::Todo) {
                    State::Todo => ("todo", ""),
                    State::Doing => ("doing", "•"),
                    State::Done => ("done", "✓"),
                    State::Blocked => ("blocked", "!"),
                };
                li data-state=(word) {
                    i role="img" aria-label=(word) title=(word) { (mark) }
                    span { (step.label) small { (step.detail) } }
                }
            }
        }
        p.kit-note { (done) " of " (items.len()) " done, " (percent(done as f64, items.len() as f64)) }
    })
}

#[derive(Deserialize)]
pub struct Kanban {
    columns: List<Lane, 8>,
}

#[derive(Deserialize)]
struct Lane {
    name: Label,
    #[serde(default)]
    cards: Vec<Label>,
}

pub fn kanban(Kanban { columns }: Kanban) -> Drawn {
    for (at, lane) in columns.iter().enumerate() {
        require!(
            lane.cards.len() <= 100,
            "`data.columns[{at}].cards` has {} entries; give at most 100",
            lane.cards.len()
        );
    }
    Ok(html! { div.kit-lanes {
        @for (index, lane) in columns.iter().enumerate() {
            div.(Tone::series(index).class()) {
                b { (lane.name) " " small { (lane.cards.len()) } }
                @for card in &lane.cards { p { (card) } }
            }
        }
    } })
}

#[derive(Deserialize)]
pub struct Gantt {
    tasks: List<Task, 100>,
    today: Option<Day>,
}

#[derive(Deserialize)]
struct Task {
    label: Label,
    start: Day,
    end: Day,
    done: Option<Number>,
}

#[derive(Clone, Copy, Deserialize, PartialEq, PartialOrd)]
#[serde(try_from = "String")]
struct Day(NaiveDate);

impl TryFrom<String> for Day {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self).map_err(|_| "expected a date like 2027-03-09")
    }
}

impl Day {
    fn number(self) -> f64 {
        (self.0 - NaiveDate::default()).num_days() as f64
    }

    fn short(self) -> String {
        self.0.format("%-d %b").to_string()
    }
}

pub fn gantt(Gantt { tasks, today }: Gantt) -> Drawn {
    for (at, task) in tasks.iter().enumerate() {
        require!(task.start <= task.end, "`data.tasks[{at}].end` is before its `start`");
        require!(
            task.done.is_none_or(|done| (0.0..=100.0).contains(&done.0)),
            "`data.tasks[{at}].done`: give 0 to 100"
        );
    }
    // The last day counts whole.
    let (first, last) = extent(tasks.iter().flat_map(|task| [task.start.number(), task.end.number() + 1.0]));
    let scale = Axis::plain(first..last);
    let today = today.filter(|day| scale.span.contains(&day.number()));
    Ok(html! {
        div.kit-rows {
            @for task in tasks.iter() {
                @let extent = between(scale.share(task.start.number()), scale.share(task.end.number() + 1.0));
                @let marks = html! {
                    @let done = task.done.map_or(0.0, |done| done.0);
                    i.kit-bar.kit-filling.k0 style={ (extent) ";" (shade(done / 100.0)) }
                        title={ (task.start.0) " to " (task.end.0) @if done > 0.0 { ", " (done) "% done" } } {}
                    @if let Some(day) = today { i.kit-today style=(at(scale.share(day.number() + 0.5))) {} }
                };
                (row(&*task.label, marks, html! {
                    small { (task.start.short()) @if task.end != task.start { " – " (task.end.short()) } }
                }))
            }
        }
        p.kit-note {
            (amount(last - first, if last - first == 1.0 { "day" } else { "days" })) " in all"
            @if let Some(day) = today { ". The line is " (day.short()) "." }
        }
    })
}

#[derive(Deserialize)]
pub struct Burndown {
    labels: List<Label, 400>,
    remaining: List<Number, 400>,
    #[serde(default)]
    unit: Label,
}

pub fn burndown(Burndown { labels, remaining, unit }: Burndown) -> Drawn {
    require!(labels.len() >= remaining.len().max(2), "`data.labels`: give one for each day to the end, and at least 2");
    require!(remaining.iter().all(|left| left.0 >= 0.0), "`data.remaining`: give numbers of 0 or more");
    let points: Vec<_> = remaining.iter().enumerate().map(|(day, left)| (day as f64, left.0)).collect();
    let (start, (today, left), end) = (points[0].1, points[points.len() - 1], labels.len() as f64 - 1.0);
    let plot = Plot::new(Axis::across(&labels, 0.0), Axis::from_zero(points.iter().map(|point| point.1)).titled(&unit));
    plot.tip("An even pace".into()).line([(0.0, start), (end, 0.0)], Tone::FAINT, 1.2, 0.8);
    plot.band(&points, &[(0.0, 0.0), (today, 0.0)], Tone::series(0), 0.14);
    plot.line(points.iter().copied(), Tone::series(0), 2.2, 1.0);
    plot.dot((today, left), 4.0, Tone::series(0), 1.0);
    Ok(html! {
        (plot.finish())
        p.kit-note {
            (amount(left, &unit)) " left; an even pace would leave " (amount(start * (end - today) / end, &unit))
        }
    })
}

#[derive(Deserialize)]
pub struct Risks {
    risks: List<Risk, 30>,
}

#[derive(Deserialize)]
struct Risk {
    label: Label,
    likelihood: Number,
    impact: Number,
}

pub fn risk(Risks { risks: List(mut risks) }: Risks) -> Drawn {
    const GRADES: [f64; 5] = [1.0, 2.0, 3.0, 4.0, 5.0];
    for (at, risk) in risks.iter().enumerate() {
        let graded = GRADES.contains(&risk.likelihood.0) && GRADES.contains(&risk.impact.0);
        require!(graded, "`data.risks[{at}]`: give `likelihood` and `impact` as whole numbers from 1 to 5");
    }
    let score = |risk: &Risk| risk.likelihood.0 * risk.impact.0;
    risks.sort_by(|one, other| score(other).total_cmp(&score(one)));
    Ok(html! {
        table.kit-cells.kit-risks {
            @for impact in GRADES.into_iter().rev() {
                tr {
                    th scope="row" { @if impact == 5.0 { "impact " } (impact) }
                    @for likelihood in GRADES {
                        td.k1 style=(shade(likelihood * impact / 25.0)) {
                            @for (rank, risk) in risks.iter().enumerate() {
                                @if (risk.likelihood.0, risk.impact.0) == (likelihood, impact) {
                                    b.kit-rank title=(risk.label) { (rank + 1) }
                                }
                            }
                        }
                    }
                }
            }
            tr { th scope="row" { "likelihood" } @for grade in GRADES { th scope="col" { (grade) } } }
        }
        ul.kit-key {
            @for (rank, risk) in risks.iter().enumerate() { li { b.kit-rank { (rank + 1) } span { (risk.label) } } }
        }
    })
}
