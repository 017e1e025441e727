fn main() -> std::process::ExitCode {
    backchannel_web::main()
}
