fn main() -> std::process::ExitCode {
    backchannel_dwelling_server::server().run()
}
