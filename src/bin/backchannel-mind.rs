fn main() -> std::process::ExitCode {
    backchannel_mind_server::server().run()
}
