fn main() -> std::process::ExitCode {
    backchannel_desk_server::server().run()
}
