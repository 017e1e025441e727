fn main() -> std::process::ExitCode {
    backchannel_claudio_server::server(backchannel_claudio_speaker::speaker()).run()
}
