fn main() -> std::process::ExitCode {
    backchannel_ledger_server::server().run()
}
