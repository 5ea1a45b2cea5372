//! How much memory a run may take unless the user says, and how it is given back.

/// Half of what the machine has, or three quarters of what its container or batch job is allowed.
pub fn default_memory() -> Option<u64> {
    static BYTES: std::sync::LazyLock<Option<u64>> = std::sync::LazyLock::new(|| {
        let allowed = [control_group_limit(), address_space_limit()].into_iter().flatten().map(|bytes| bytes / 4 * 3);
        allowed.chain(physical().map(|bytes| bytes / 2)).min()
    });
    *BYTES
}

/// Returns freed memory to the system, so that it does not count against the next obligation.
pub fn give_back() {
    mimalloc::collect(true);
    // SAFETY: `malloc_trim` touches only memory that is free. The C library's heap is CaDiCaL's.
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
