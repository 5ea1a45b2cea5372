mod cli;

#[global_allocator]
static ALLOCATOR: cagen_os::Allocator = cagen_os::Allocator { on_failure: cli::out_of_memory };

fn main() -> std::process::ExitCode {
    cli::main()
}
