fn main() -> std::process::ExitCode {
    backchannel_claudio_server::server(None).run()
}
