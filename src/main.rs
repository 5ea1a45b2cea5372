#[global_allocator]
static ALLOCATOR: cagen::os::Allocator = cagen::os::Allocator { on_failure: cagen::cli::out_of_memory };

fn main() -> std::process::ExitCode {
    cagen::cli::main()
}
