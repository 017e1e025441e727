fn main() -> std::process::ExitCode {
    backchannel_charts_server::server().run()
}
