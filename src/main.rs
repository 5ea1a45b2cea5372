/// It takes memory in huge pages, each of which saves 512 page faults.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() {
    let status = cagen::cli::main();
    // SAFETY: all output is flushed. The handlers that this skips would only tidy the heap.
    unsafe { libc::_exit(u8::from(status).into()) }
}
