pub fn tools() -> Vec<backchannel_serve::Tool> {
    Vec::new()
}
