fn main() -> std::process::ExitCode {
    backchannel_brane_memory::server().run()
}
