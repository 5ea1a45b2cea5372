/// It takes memory in huge pages, each of which saves 512 page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    cagen::cli::main()
}
