//! The hot tier: what `config.md` says about the project.

use backchannel_schema::Result;
use backchannel_text::{clip, one_line};
use serde::Serialize;

use crate::page::{Page, Role, is_rule, labelled, unbulleted};
use crate::{Mind, names};

pub(crate) const CONFIG: &str = "config.md";

/// How the lines of guidance in agent-mind's own `config.md` begin. They are not facts about anyone's project.
const GUIDANCE: &[&str] = &[
    "Add project-specific context",
    "(Add as the project",
    "Knowledge domains relevant",
    "Technologies used in",
    "This file loads every",
    "This file is for project-wide",
    "For domain-specific",
    "For tech-specific",
    "**Thinking depth:** adaptive",
    "**Memory writes:**",
    "**Maintenance frequency:**",
];

#[derive(Debug, Default, Serialize)]
pub struct Facts {
    pub name: String,
    pub description: String,
    pub domains: Vec<String>,
    pub stack: Vec<String>,
    /// Every other line that a person added.
    pub context: Vec<String>,
}

impl Facts {
    pub fn read(mind: &Mind) -> Result<Self> {
        Ok(Self::parse(&mind.read_start(CONFIG, 256 << 10)?))
    }

    fn parse(page: &Page) -> Self {
        let (mut facts, mut section) = (Self::default(), String::new());
        for line in page.lines().iter().filter(|line| matches!(line.role, Role::Prose | Role::Code)) {
            let text = unbulleted(page.at(line));
            if let Some((level, title)) = page.heading(line) {
                if level <= 2 {
                    section = names::slug(title);
                }
                let usual = ["project", "domains", "stack", "agent-preferences", "project-context", "notes"];
                if level > 1 && !usual.contains(&&*section) {
                    facts.context.push(format!("{}:", one_line(title)));
                }
                continue;
            }
            if is_rule(text) || GUIDANCE.iter().any(|start| text.starts_with(start)) {
                continue;
            }
            let (label, value) = labelled(text).map_or((String::new(), ""), |(label, it)| (label.to_lowercase(), it));
            // A line in brackets is a placeholder, such as "(none yet)".
            let listed = names::listed(text).filter(|_| !text.starts_with(['(', '_'])).map(one_line);
            match (&*section, &*label) {
                ("domains", _) => facts.domains.extend(listed),
                ("stack", _) => facts.stack.extend(listed),
                (_, "name") if facts.name.is_empty() => facts.name = one_line(value),
                (_, "description") if facts.description.is_empty() => facts.description = one_line(value),
                (_, "created" | "primary agent") => {}
                _ => facts.context.push(one_line(page.at(line))),
            }
        }
        facts
    }

    /// The facts as lines, in at most `room` characters.
    pub fn describe(&self, room: usize) -> String {
        let about = [&*self.name, &self.description].into_iter().filter(|part| !part.is_empty());
        let parts = [
            ("Project", about.collect::<Vec<_>>().join(": ")),
            ("Domains", self.domains.join(", ")),
            ("Stack", self.stack.join(", ")),
        ];
        let given = parts.into_iter().filter(|(_, text)| !text.is_empty());
        let lines = given.map(|(label, text)| format!("{label}: {}", clip(&text, room / 4)));
        within(&lines.chain(self.context.iter().cloned()).collect::<Vec<_>>().join("\n"), room)
    }
}

/// `text` cut to `room` UTF-16 units, which is the count that hosts go by, and is no less than any other of characters.
pub(crate) fn within(text: &str, room: usize) -> String {
    let mut used = 0;
    let mut past = text.char_indices().filter(|(_, c)| {
        used += c.len_utf16();
        used >= room
    });
    past.next().map_or_else(|| text.to_owned(), |(cut, _)| format!("{}…", &text[..cut]))
}
