fn main() -> std::process::ExitCode {
    backchannel_cli::main()
}
