fn main() -> std::process::ExitCode {
    backchannel_brane_server::tools::server().run()
}
