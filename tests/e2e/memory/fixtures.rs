//! What the tests and the benchmark of memory both need.

use std::path::PathBuf;
use std::sync::LazyLock;

use backchannel_testkit::{World, write};
use serde_json::{Value, json};

/// A conversation as Claude.ai exports it. The person speaks first, and the two take turns.
pub fn conversation(title: &str, time: &str, turns: &[impl AsRef<str>]) -> Value {
    let message = |(number, text): (usize, &str)| {
        let sender = ["human", "assistant"][number % 2];
        json!({ "uuid": format!("m{number}"), "sender": sender, "text": text, "created_at": time })
    };
    let messages: Vec<Value> = turns.iter().map(AsRef::as_ref).enumerate().map(message).collect();
    json!({ "uuid": title, "name": title, "created_at": time, "chat_messages": messages })
}

pub fn absorb_into(world: &World, brane: &str, conversations: &[Value]) -> Value {
    let path = world.temp.join("conversations.json");
    write(&path, json!(conversations).to_string());
    world.cli_json(&["absorb", "claude-ai", path.to_str().unwrap(), "--brane", brane])
}

/// A folder with the real model. The product itself downloads it, once, into cargo's target directory.
pub static MODEL: LazyLock<PathBuf> = LazyLock::new(|| {
    let data = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("memory");
    let folder = data.join("models/all-MiniLM-L6-v2");
    if !folder.join("model_quantized.onnx").exists() {
        let mut world = World::new();
        world.env.retain(|(name, _)| name != "HF_HUB_OFFLINE");
        world.set_env("BACKCHANNEL_HOME", &data);
        for name in ["HF_ENDPOINT", "SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "https_proxy", "NO_PROXY"] {
            std::env::var_os(name).into_iter().for_each(|value| world.set_env(name, value));
        }
        assert_eq!(world.cli_json(&["memory", "index"])["no_model"], Value::Null);
    }
    folder
});

pub fn use_model(world: &World) {
    world.configure("memory.model_path", MODEL.to_str().unwrap());
}

pub fn count(world: &World, file: &str, from: &str) -> i64 {
    world.database(file).query_row(&format!("SELECT count(*) FROM {from}"), [], |row| row.get(0)).unwrap()
}
