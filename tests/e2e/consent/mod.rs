mod onboarding;
#[cfg(target_os = "linux")]
mod setup;
mod sharing;

use backchannel_testkit::World;

/// The settings that have a row, as `key=value`, without onboarding's own.
pub fn overrides(world: &World) -> Vec<String> {
    let settings = world.cli_json(&["config", "list"]);
    let stored = settings.as_array().unwrap().iter().filter(|setting| setting["source"] != "default");
    stored
        .map(|setting| format!("{}={}", setting["key"].as_str().unwrap(), setting["value"].as_str().unwrap()))
        .filter(|line| !line.starts_with("onboarding."))
        .collect()
}

/// Whether a server that starts now tells its model of onboarding.
pub fn is_offered(world: &World) -> bool {
    world.server("ledger").greeting["instructions"].as_str().unwrap().contains("Onboarding is pending")
}

#[test]
fn both_tools_need_the_persons_approval_and_cost_little_context() {
    let mut tools = World::new().server("ledger").tools();
    tools.retain(|tool| tool["name"] == "onboard" || tool["name"] == "share");
    assert_eq!(tools.iter().filter(|tool| tool["annotations"]["destructiveHint"] == true).count(), 2);
    let size: usize = tools.iter().map(|tool| tool.to_string().chars().count()).sum();
    assert!(size <= 1200, "{size}");
}
