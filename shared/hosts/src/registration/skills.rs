use std::fs;
use std::path::Path;

use backchannel_schema::Result;

use super::{Change, Plan, Suite};

/// Marks a skill's folder as ours, and lists the files that we put in it.
const MANIFEST: &str = ".backchannel";

#[derive(Clone, Debug)]
pub struct Skill {
    pub name: &'static str,
    /// Each file's path inside the skill's folder, and its text.
    pub files: Vec<(String, &'static str)>,
}

/// Adds the changes that leave just the wanted skills of ours in `top`.
pub fn plan(top: &Path, suite: &Suite, plan: &mut Plan) -> Result<()> {
    let wanted: Vec<_> = suite.wanted().flat_map(|server| &server.skills).collect();
    let present = fs::read_dir(top).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut folders: Vec<_> = present.filter(|folder| folder.join(MANIFEST).is_file()).collect();
    folders.extend(wanted.iter().map(|skill| top.join(skill.name)));
    folders.sort();
    folders.dedup();
    for folder in folders {
        let manifest = Change::of(&folder.join(MANIFEST))?.before;
        if manifest.is_none() && folder.join("SKILL.md").exists() {
            plan.namesakes.push(folder);
            continue;
        }
        let files = wanted.iter().find(|skill| folder.ends_with(skill.name)).map_or(&[][..], |skill| &skill.files);
        let listing: String = files.iter().map(|(name, _)| format!("{name}\n")).collect();
        let stale = manifest.as_deref().unwrap_or_default().lines().filter(|name| {
            let is_inside = Path::new(name).components().all(|part| matches!(part, std::path::Component::Normal(_)));
            is_inside && !name.is_empty() && files.iter().all(|(kept, _)| kept != name)
        });
        // In this order, an interrupted run leaves no file of ours that the manifest does not list.
        let steps = (stale.map(|name| (name, None)))
            .chain([(MANIFEST, Some(&*listing).filter(|listing| !listing.is_empty()))])
            .chain(files.iter().map(|(name, text)| (&**name, Some(*text))));
        for (name, text) in steps {
            let (after, own_folder) = (text.map(Into::into), Some(folder.clone()));
            plan.changes.push(Change { after, own_folder, ..Change::of(&folder.join(name))? });
        }
    }
    Ok(())
}
