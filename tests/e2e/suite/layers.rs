//! The layout that docs/architecture.md describes.

use std::fs;
use std::process::Command;

use backchannel_testkit::repository;
use serde_json::Value;

/// Each crate's folder, and the folders and names of what it depends on.
fn crates() -> Vec<(String, Vec<String>)> {
    let mut cargo = Command::new(env!("CARGO"));
    let output =
        cargo.args(["metadata", "--no-deps", "--format-version=1"]).current_dir(repository()).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let top = format!("{}/", metadata["workspace_root"].as_str().unwrap());
    let folder = |path: &Value| path.as_str().map(|path| path.replace(&top, "").replace("/Cargo.toml", ""));
    let describe = |package: &Value| {
        let needs = package["dependencies"].as_array().unwrap().iter().filter(|need| need["kind"].is_null());
        let needs = needs.map(|need| folder(&need["path"]).or(folder(&need["name"])).unwrap());
        (folder(&package["manifest_path"]).unwrap(), needs.collect())
    };
    metadata["packages"].as_array().unwrap().iter().map(describe).filter(|(folder, _)| folder != "Cargo.toml").collect()
}

#[test]
fn dependencies_go_one_way_and_no_server_depends_on_another() {
    let crates = crates();
    assert!(crates.len() > 20);
    for (folder, needs) in crates {
        for need in needs {
            let is_wrong = match folder.split('/').next().unwrap() {
                "shared" => need.starts_with("servers/") || need.starts_with("apps/"),
                "servers" => need.starts_with("apps/") || (need.starts_with("servers/") && !folder.starts_with(&need)),
                _ => false,
            };
            assert!(!is_wrong, "{folder} depends on {need}");
            assert!(need != "rmcp" || folder == "shared/serve", "{folder} knows MCP");
        }
    }
}

#[test]
fn each_crate_is_on_the_map_and_each_page_in_the_readme() {
    let read = |path| fs::read_to_string(repository().join(path)).unwrap();
    let (map, readme) = (read("docs/architecture.md"), read("README.md"));
    for (folder, _) in crates() {
        assert!(map.contains(&format!("`{folder}`")), "{folder}");
    }
    for page in fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().file_name()) {
        assert!(readme.contains(&format!("docs/{}", page.display())), "{page:?}");
    }
}
