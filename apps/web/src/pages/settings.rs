//! Every key of the registry, with a control that fits its kind.

use backchannel_schema::config::edit::{self, Origin, Setting};
use backchannel_schema::config::{Key, Kind};
use backchannel_schema::{Result, Stamp};
use maud::{Markup, html};
use serde::Deserialize;

use crate::access::segment;
use crate::console::Console;
use crate::layout::{Page, Section};
use crate::live::Topic;
use crate::routing::{Done, Nothing, Routes, get, post};
use crate::widgets::{heading, with_code};

/// The groups, by the first word of their keys. A key that none claims goes in the last.
const GROUPS: [(&str, &[&str]); 10] = [
    ("Privacy", &["privacy", "retention", "share", "window"]),
    ("Practice", &["gate", "retraction", "time", "forecast", "salience", "revision", "gifts", "roster"]),
    ("Narratives", &["brane", "memory", "mentions", "keeper"]),
    ("Messages", &["messages", "mailbox"]),
    ("Desk", &["desk"]),
    ("Dwelling", &["dwelling"]),
    ("Sound", &["audio"]),
    ("Project memory", &["mind"]),
    ("Channels", &["channels"]),
    ("Other", &[]),
];

pub fn routes() -> Routes {
    Routes::new().route("/settings", get(show)).route("/settings/{key}", post(change))
}

fn group_of(setting: &Setting) -> &'static str {
    let word = setting.key.split('.').next().unwrap_or_default();
    GROUPS.iter().find(|(_, words)| words.contains(&word)).unwrap_or(&GROUPS[GROUPS.len() - 1]).0
}

fn show(console: &Console, _: Nothing) -> Result<Page> {
    let settings = edit::list(&console.config());
    let members = |group| settings.iter().filter(move |setting| group_of(setting) == group);
    let groups: Vec<_> = GROUPS.iter().map(|group| group.0).filter(|group| members(*group).next().is_some()).collect();
    let anchor = |group: &str| group.to_lowercase().replace(' ', "-");
    let body = html! {
        (heading("Settings", "They apply to every host and project. A change is saved at once.", html! {}))
        nav.chips aria-label="Groups" { @for group in &groups { a href={ "#" (anchor(group)) } { (group) } } }
        @for group in groups {
            h2.label id=(anchor(group)) { (group) }
            div.panel.rows { @for setting in members(group) { (row(setting)) } }
        }
    };
    Ok(Page { section: Section::Settings, title: "Settings".into(), live: &[Topic::Ledger], body })
}

fn row(setting: &Setting) -> Markup {
    let key = Key::named(&setting.key);
    let (kind, value) = (key.map_or(Kind::List, |key| key.kind), setting.value.as_deref().unwrap_or_default());
    let field = format!("set-{}", setting.key);
    html! {
        form.setting id=(setting.key) method="post" action={ "/settings/" (segment(&setting.key)) } data-instant {
            label for=(field) {
                (with_code(if key.is_some() { setting.meaning } else { "Not used by this version" }))
                code.key { (setting.key) }
            }
            @match kind {
                Kind::Kept => output.meta id=(field) { (setting.value.as_deref().unwrap_or("not yet")) },
                Kind::Flag => button.switch id=(field) role="switch" aria-checked=(value == "true") name="value"
                    value=(value != "true") {},
                Kind::Choice(words) => select id=(field) name="value" {
                    @for word in words { option selected[*word == value] { (word) } }
                },
                Kind::Number(least, most) => input id=(field) name="value" type="number" min=(least) max=(most)
                    value=(value);
                _ => input id=(field) name="value" value=(value) placeholder=(kind.accepts()) title=(kind.accepts())
                    spellcheck="false";
            }
            @if setting.source != Origin::Default && !matches!(kind, Kind::Kept) {
                // Enter in the field presses the first button, which must not be the one that resets.
                button hidden {}
                button.quiet.small name="reset" value="true" title=(edit::describe_default(key)) { "Reset" }
            }
        }
    }
}

#[derive(Deserialize)]
struct Change {
    key: String,
    value: Option<String>,
    #[serde(default)]
    reset: bool,
}

fn change(console: &Console, change: Change) -> Result<Done> {
    let told = console.ledger.write(|tx| match change.value.filter(|_| !change.reset) {
        Some(value) => edit::set(tx, &change.key, &value, Stamp::now()),
        None => edit::unset(tx, &change.key),
    })?;
    Ok(Done::say(told))
}
