mod anchors;
mod entries;
mod hook;
mod protocol;
mod recall;
mod sessions;
mod settings;

use backchannel_testkit::World;

/// A signature line with this text.
pub fn signature(text: &str) -> String {
    format!("`[3:07 pm UTC]` ➡️ 😐 🧩 - test `»` {text}")
}

/// The whole ledger as `backchannel log --json` gives it, each row cut down to these fields.
pub fn logged(world: &World, fields: &[&str]) -> Vec<String> {
    let rows = world.cli_json(&["log", "--limit", "1000"]);
    let text = |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    rows.as_array()
        .unwrap()
        .iter()
        .map(|row| fields.iter().map(|field| text(&row[field])).collect::<Vec<_>>().join(" "))
        .collect()
}
