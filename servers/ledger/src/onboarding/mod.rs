pub fn tools() -> Vec<backchannel_serve::Tool> {
    Vec::new()
}

pub fn notice(_: &backchannel_schema::Config) -> String {
    String::new()
}
