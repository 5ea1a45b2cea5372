//! How much memory a run may take unless the user says, and how it is got and given back.

/// Half of what the machine has, or three quarters of what its container or batch job is allowed.
pub fn default_memory() -> Option<u64> {
    static BYTES: std::sync::LazyLock<Option<u64>> = std::sync::LazyLock::new(|| {
        let allowed = [control_group_limit(), address_space_limit()].into_iter().flatten().map(|bytes| bytes / 4 * 3);
        allowed.chain(physical().map(|bytes| bytes / 2)).min()
    });
    *BYTES
}

/// By default glibc grows a thread's heap with a system call for every page, and maps each large block anew. Huge pages
/// are not asked for: in a virtual machine that lends out free memory, the first touch of one takes milliseconds.
pub fn grow_in_large_steps() {
    // SAFETY: `mallopt` takes no pointer, and only address space is reserved.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if address_space_limit().is_none() {
        unsafe {
            libc::mallopt(libc::M_TOP_PAD, 64 << 20);
            libc::mallopt(libc::M_MMAP_THRESHOLD, 16 << 20);
        }
    }
}

/// Returns freed memory to the system, so that it does not count against the next obligation.
pub fn give_back() {
    // SAFETY: `malloc_trim` touches only memory that is free.
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    unsafe {
        libc::malloc_trim(0);
    }
}

fn physical() -> Option<u64> {
    // SAFETY: `sysconf` only reads settings of the system.
    let (pages, size) = unsafe { (libc::sysconf(libc::_SC_PHYS_PAGES), libc::sysconf(libc::_SC_PAGESIZE)) };
    u64::try_from(pages).ok()?.checked_mul(u64::try_from(size).ok()?)
}

/// Half of `ulimit -v`, which also counts stacks and arenas that are reserved and never used.
pub(super) fn address_space_limit() -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live `rlimit`.
    let known = unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) } == 0;
    (known && limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur / 2)
}

/// The tightest limit on this process's control group and those above it, in version 2 or version 1.
fn control_group_limit() -> Option<u64> {
    let groups = std::fs::read_to_string("/proc/self/cgroup").ok()?;
    let (root, group, file) = match groups.lines().find_map(|line| line.split_once(":memory:")) {
        Some((_, group)) => ("/sys/fs/cgroup/memory", group, "memory.limit_in_bytes"),
        None => ("/sys/fs/cgroup", groups.lines().find_map(|line| line.strip_prefix("0::"))?, "memory.max"),
    };
    let limit = |group: &std::path::Path| {
        std::fs::read_to_string(format!("{root}{}/{file}", group.display())).ok()?.trim().parse().ok()
    };
    std::path::Path::new(group).ancestors().filter_map(limit).min()
}
