#[cfg(all(feature = "audio", target_os = "linux"))]
mod playback;
mod silence;

use backchannel_testkit::{Mcp, Reply, World, write};
use serde_json::{Value, json};

/// A world with sound and speech on, whose audio device does not exist.
fn sounding() -> World {
    let mut world = World::new();
    world.set_env("ALSA_CONFIG_PATH", world.home.join("alsa.conf"));
    write(&world.home.join("alsa.conf"), "");
    world.configure("audio.enabled", "true");
    world.configure("audio.tts_local", "true");
    world
}

fn strike(server: &mut Mcp, leitmotif: &str, volume: Option<i64>) -> Reply {
    server.call("strike", json!({ "leitmotif": leitmotif, "volume": volume }))
}

/// One field of each attempt in the log.
fn logged(world: &World, field: &str) -> Value {
    world.cli_json(&["audio", "log"]).as_array().unwrap().iter().map(|attempt| attempt[field].clone()).collect()
}
