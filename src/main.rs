fn main() -> std::process::ExitCode {
    cagen::cli::main()
}
