//! The memory limit of a container or a systemd unit. No allocation fails there: the kernel kills a process instead.
//!
//! ```text
//! /proc/self/cgroup                        0::/shop/web
//! /sys/fs/cgroup/shop/web/memory.max       536870912
//! /sys/fs/cgroup/shop/web/memory.current   419430400
//! ```

use std::fs::read_to_string;
use std::path::Path;

/// What a version of cgroups calls its files.
struct Version {
    mount: &'static str,
    /// As /proc/self/cgroup lists it.
    controller: &'static str,
    limit: &'static str,
    usage: &'static str,
    /// The rows of `memory.stat` that count cached files, which the kernel drops before it kills.
    cache: [&'static str; 2],
}

const VERSIONS: [Version; 2] = [
    Version {
        mount: "sys/fs/cgroup/memory",
        controller: "memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cache: ["total_active_file", "total_inactive_file"],
    },
    Version {
        mount: "sys/fs/cgroup",
        controller: "",
        limit: "memory.max",
        usage: "memory.current",
        cache: ["active_file", "inactive_file"],
    },
];

/// How many more bytes the processes of this one's cgroup may take, if there is a limit.
pub fn spare() -> Option<u64> {
    spare_under(Path::new("/"))
}

fn spare_under(root: &Path) -> Option<u64> {
    let memberships = read_to_string(root.join("proc/self/cgroup")).ok()?;
    let spare = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let version = VERSIONS.iter().find(|it| controllers.split(',').any(|name| name == it.controller))?;
        // The limits of outer groups hold too. A container may see only its own group, at the top of the mount.
        let groups = Path::new(group).ancestors();
        groups.filter_map(|group| version.spare(&root.join(version.mount).join(group))).min()
    };
    memberships.lines().filter_map(spare).min()
}

impl Version {
    fn spare(&self, folder: &Path) -> Option<u64> {
        let number = |file| read_to_string(folder.join(file)).ok()?.trim().parse::<u64>().ok();
        let limit = number(self.limit)?;
        let statistics = read_to_string(folder.join("memory.stat")).unwrap_or_default();
        let rows = statistics.lines().filter_map(|row| row.split_once(' '));
        let cache =
            rows.filter(|(name, _)| self.cache.contains(name)).flat_map(|(_, size)| size.parse::<u64>());
        Some(limit.saturating_sub(cache.fold(number(self.usage)?, u64::saturating_sub)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `files` are below /sys/fs/cgroup.
    fn spare_with(memberships: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        let files = files.iter().map(|&(path, text)| (format!("sys/fs/cgroup/{path}"), text));
        for (path, text) in files.chain([("proc/self/cgroup".into(), memberships)]) {
            let path = root.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        spare_under(root.path())
    }

    #[test]
    fn the_tightest_limit_holds_and_cached_files_do_not_count() {
        let files = [
            ("shop/web/memory.max", "900\n"),
            ("shop/web/memory.current", "100\n"),
            ("shop/memory.max", "1000\n"),
            ("shop/memory.current", "950\n"),
            ("shop/memory.stat", "anon 650\nfile 300\nshmem 50\ninactive_file 200\nactive_file 50\n"),
        ];
        assert_eq!(spare_with("0::/shop/web\n", &files), Some(300));
        assert_eq!(spare_with("0::/shop/web\n", &files[..2]), Some(800));
        assert_eq!(spare_with("0::/\n", &[("memory.max", "max\n"), ("memory.current", "5\n")]), None);
    }

    #[test]
    fn a_container_of_the_first_version_sees_its_group_at_the_top() {
        let files = [
            ("memory/memory.limit_in_bytes", "500\n"),
            ("memory/memory.usage_in_bytes", "480\n"),
            ("memory/memory.stat", "inactive_file 1\ntotal_inactive_file 30\n"),
        ];
        assert_eq!(spare_with("5:cpu,cpuacct:/docker/7f\n4:memory:/docker/7f\n0::/\n", &files), Some(50));
    }
}
