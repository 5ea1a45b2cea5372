fn main() -> std::process::ExitCode {
    u8::from(cagen::cli::main()).into()
}
