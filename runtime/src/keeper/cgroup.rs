//! The CPU quota that this process runs under, and how often it has been frozen for passing it.
//!
//! | | quota | throttled periods |
//! |---|---|---|
//! | v1 | `cpu.cfs_quota_us` (negative: none) over `cpu.cfs_period_us` | `nr_throttled` in `cpu.stat` |
//! | v2 | `cpu.max`: `max` or the quota, then the period | the same |
//!
//! The quota may be any ancestor's, and a group counts only the throttling that its own quota
//! caused, so every level is read. A container cannot see its parents, but `cpu.stat.local` (Linux
//! 6.6) has the time for which any of them froze it.
//! A hybrid system has a v2 line with no cpu controller behind it.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

/// This process's cpu cgroup and its visible ancestors.
#[derive(Debug, Default)]
pub struct Cgroup(Vec<PathBuf>);

impl Cgroup {
    pub fn of_this_process() -> Self {
        let read = |path| read_to_string(path).unwrap_or_default();
        Self::locate(&read("/proc/self/cgroup"), &read("/proc/self/mountinfo")).unwrap_or_default()
    }

    fn locate(groups: &str, mounts: &str) -> Option<Self> {
        let has_cpu = |list: &str| list.split(',').any(|name| name == "cpu");
        let groups = || groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let v1 = groups().find(|(controllers, _)| has_cpu(controllers));
        let (_, group) = v1.or_else(|| groups().find(|(controllers, _)| controllers.is_empty()))?;
        mounts.lines().find_map(|line| {
            let (place, kind) = line.split_once(" - ")?;
            let (place, kind): (Vec<_>, Vec<_>) =
                (place.split(' ').collect(), kind.split(' ').collect());
            let wanted = match kind[..] {
                ["cgroup", _, options] => v1.is_some() && has_cpu(options),
                ["cgroup2", ..] => v1.is_none(),
                _ => false,
            };
            // A container's mount shows only the subtree below its own root.
            let below = Path::new(group).strip_prefix(place.get(3).filter(|_| wanted)?).ok()?;
            let mount = Path::new(place.get(4)?);
            Some(Self(below.ancestors().map(|level| mount.join(level)).collect()))
        })
    }

    /// The tightest quota, in cores.
    pub fn quota(&self) -> Option<f64> {
        let quota = |level: &PathBuf| {
            let read = |name| read_to_string(level.join(name)).ok();
            let v1 = || Some(read("cpu.cfs_quota_us")? + " " + &read("cpu.cfs_period_us")?);
            let text = read("cpu.max").or_else(v1)?;
            let mut numbers = text.split_whitespace().map(|number| number.parse::<f64>().ok());
            Some(numbers.next()?? / numbers.next()??).filter(|&cores| cores > 0.0)
        };
        self.0.iter().filter_map(quota).reduce(f64::min)
    }

    /// Periods in which any level was throttled, summed.
    pub fn throttled_periods(&self) -> u64 {
        let count = |level: &PathBuf| {
            let stat = read_to_string(level.join("cpu.stat")).ok()?;
            stat.lines().find_map(|line| line.strip_prefix("nr_throttled ")?.parse::<u64>().ok())
        };
        self.0.iter().filter_map(count).sum()
    }

    /// How long this group has been frozen, by whichever level's quota, in the kernel's unit.
    pub fn frozen_time(&self) -> u64 {
        let stat = self.0.first().and_then(|it| read_to_string(it.join("cpu.stat.local")).ok());
        stat.and_then(|it| {
            it.lines().find(|it| it.starts_with("throttled_"))?.split(' ').nth(1)?.parse().ok()
        })
        .unwrap_or(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tree(files: &[(&str, &str)]) -> tempfile::TempDir {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        root
    }

    #[test]
    fn v2_finds_a_parents_quota() {
        let root = tree(&[
            ("pod/cpu.max", "150000 100000\n"),
            ("pod/cpu.stat", "usage_usec 9\nnr_periods 40\nnr_throttled 7\nthrottled_usec 88\n"),
            ("pod/game/cpu.max", "max 100000\n"),
            ("pod/game/cpu.stat", "nr_throttled 0\n"),
        ]);
        let mounts =
            format!("30 23 0:26 / {} rw shared:4 - cgroup2 cgroup2 rw", root.path().display());
        let group = Cgroup::locate("0::/pod/game\n", &mounts).unwrap();
        assert_eq!((group.quota(), group.throttled_periods()), (Some(1.5), 7));
    }

    #[test]
    fn a_container_sees_that_a_hidden_parent_froze_it() {
        let root = tree(&[
            ("cpu.max", "max 100000\n"),
            ("cpu.stat", "nr_throttled 0\n"),
            ("cpu.stat.local", "throttled_usec 4200\n"),
        ]);
        let mounts = format!("30 23 0:26 / {} rw - cgroup2 cgroup2 rw", root.path().display());
        let group = Cgroup::locate("0::/\n", &mounts).unwrap();
        assert_eq!(
            (group.quota(), group.throttled_periods(), group.frozen_time()),
            (None, 0, 4200)
        );
    }

    #[test]
    fn a_hybrid_container_uses_v1() {
        let root = tree(&[
            ("cpu.cfs_quota_us", "50000\n"),
            ("cpu.cfs_period_us", "100000\n"),
            ("cpu.stat", "nr_periods 9\nnr_throttled 3\nthrottled_time 123\n"),
            ("inner/cpu.cfs_quota_us", "-1\n"),
            ("inner/cpu.cfs_period_us", "100000\n"),
        ]);
        let mounts = format!(
            "1 0 0:1 / /unified rw - cgroup2 cgroup2 rw\n\
             2 0 0:2 /box /cpuset rw - cgroup cgroup rw,cpuset\n\
             3 0 0:3 /box {} rw - cgroup cgroup rw,cpu,cpuacct",
            root.path().display()
        );
        let groups = "3:cpuset:/box\n2:cpu,cpuacct:/box/inner\n0::/\n";
        let group = Cgroup::locate(groups, &mounts).unwrap();
        assert_eq!((group.quota(), group.throttled_periods()), (Some(0.5), 3));
    }
}
