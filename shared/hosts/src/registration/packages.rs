//! The suite as a Claude Code plugin, which Codex installs too, and as a Gemini extension.
//!
//! A package holds no programs: it names them, and the host finds them on its `PATH`.

use backchannel_schema::VERSION;
use serde_json::{Value, json};

use super::{Scope, Suite};
use crate::Host;

const NAME: &str = "backchannel";
const ABOUT: &str = "Channels beside a coding agent's reply: a ledger, charts, messages, narration and project memory";
const PLUGIN: &str = "packages/plugin";
const EXTENSION: &str = "packages/extension";

impl Suite {
    /// Each file of the packages and their catalogue, by its path from the catalogue's folder.
    pub fn package_files(&self) -> Vec<(String, String)> {
        let with = |mut root: Value, place: &dyn Fn(&mut Value) -> super::json::Outcome| {
            place(&mut root).expect("an object of our own has the right shape");
            format!("{root:#}\n")
        };
        let servers = |root| with(root, &|root| self.place_servers(root));
        let hooks = |host| with(json!({}), &|root| self.place_hooks(host, Scope::Package, root));
        let (about, author) =
            (json!({ "name": NAME, "version": VERSION, "description": ABOUT }), json!({ "name": "Backchannel" }));
        let listing = json!({ "name": NAME, "source": format!("./{PLUGIN}"), "description": ABOUT });
        let catalogue = json!({ "name": NAME, "description": ABOUT, "owner": author, "plugins": [listing] });
        let mut plugin = about.clone();
        plugin["author"] = author;
        let mut files = vec![
            (".mcp.json".into(), servers(json!({}))),
            (".claude-plugin/marketplace.json".into(), format!("{catalogue:#}\n")),
            (format!("{PLUGIN}/.claude-plugin/plugin.json"), format!("{plugin:#}\n")),
            (format!("{PLUGIN}/.mcp.json"), servers(json!({}))),
            (format!("{PLUGIN}/hooks/hooks.json"), hooks(Host::Claude)),
            (format!("{EXTENSION}/gemini-extension.json"), servers(about)),
            (format!("{EXTENSION}/hooks/hooks.json"), hooks(Host::Gemini)),
        ];
        for package in [PLUGIN, EXTENSION] {
            for skill in self.wanted().flat_map(|server| &server.skills) {
                let place =
                    |(name, text): &(String, &str)| (format!("{package}/skills/{}/{name}", skill.name), (*text).into());
                files.extend(skill.files.iter().map(place));
            }
        }
        files
    }
}
