//! Stages in order.

use backchannel_text::width;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::limits::{self, MOST_ROWS};
use crate::{ChartError, Result};

#[derive(Debug, Clone, PartialEq, Eq, Deserialize, JsonSchema)]
pub struct Milestone {
    pub label: String,
    pub state: Stage,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Reached,
    Current,
    Future,
    Failed,
}

/// A line of marks, each centred over its label on the line below.
pub fn rail(milestones: &[Milestone]) -> Result<String> {
    let labels = labels(milestones)?;
    let mut stretches = Vec::with_capacity(labels.len());
    for (milestone, label) in milestones.iter().zip(&labels) {
        let mark = match milestone.state {
            Stage::Reached => '●',
            Stage::Current => '◆',
            Stage::Future => '○',
            Stage::Failed => {
                return Err(ChartError::new("milestones[].state", "cannot be failed on a rail; use the colored form"));
            }
        };
        let columns = width(label);
        stretches.push(format!("{}{mark}{}", "━".repeat((columns - 1) / 2), "━".repeat(columns / 2)));
    }
    Ok(format!("{}\n{}", stretches.join("━━━━"), labels.join("    ")))
}

/// `🔶 cut ━━ ◎ sew`
pub fn colored(milestones: &[Milestone]) -> Result<String> {
    let stage = |(milestone, label): (&Milestone, String)| {
        let pip = match milestone.state {
            Stage::Reached => '🟢',
            Stage::Current => '🟦',
            Stage::Future => '◎',
            Stage::Failed => '🔶',
        };
        format!("{pip} {label}")
    };
    Ok(milestones.iter().zip(labels(milestones)?).map(stage).collect::<Vec<_>>().join(" ━━ "))
}

/// `mix ━ g̲o̲`: a chain of steps, with the current one underlined.
pub fn dependency(steps: &[String], current_index: i64) -> Result<String> {
    limits::entries("steps", steps.len(), 1..=MOST_ROWS)?;
    limits::within("currentIndex", current_index as f64, 0.0, (steps.len() - 1) as f64)?;
    let mut steps = steps.iter().map(|step| limits::name("steps[]", step)).collect::<Result<Vec<_>>>()?;
    let current = &mut steps[current_index as usize];
    *current = current.chars().flat_map(|c| [c, '\u{332}']).collect();
    Ok(steps.join(" ━ "))
}

fn labels(milestones: &[Milestone]) -> Result<Vec<String>> {
    limits::entries("milestones", milestones.len(), 1..=MOST_ROWS)?;
    milestones.iter().map(|milestone| limits::name("milestones[].label", &milestone.label)).collect()
}
