fn main() -> std::process::ExitCode {
    backchannel_messages_server::server().run()
}
