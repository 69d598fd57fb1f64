//! A cgroup with a CPU quota, made beneath this process's own and removed afterwards.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;

pub struct Quota(PathBuf);

impl Quota {
    pub fn new(cores: f64) -> anyhow::Result<Self> {
        let groups = fs::read_to_string("/proc/self/cgroup")?;
        let groups = || groups.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        let v1 = groups()
            .find(|it| it.0.split(',').any(|name| name == "cpu"))
            .map(|it| ("/sys/fs/cgroup/cpu", it.1));
        let (root, own) = v1
            .or_else(|| groups().find(|it| it.0.is_empty()).map(|it| ("/sys/fs/cgroup", it.1)))
            .context("no cgroup")?;
        let folder = PathBuf::from(format!("{root}{own}/chunkboard-bench-{}", std::process::id()));
        fs::create_dir(&folder)?;
        let (quota, micros) = (Self(folder), (cores * 100_000.0) as u64);
        fs::write(
            quota.0.join(if v1.is_some() { "cpu.cfs_quota_us" } else { "cpu.max" }),
            micros.to_string(),
        )?;
        Ok(quota)
    }

    pub fn admit(&self, pid: u32) -> std::io::Result<()> {
        fs::write(self.0.join("cgroup.procs"), pid.to_string())
    }

    pub fn throttled_periods(&self) -> anyhow::Result<f64> {
        let stat = fs::read_to_string(self.0.join("cpu.stat"))?;
        stat.lines()
            .find_map(|line| line.strip_prefix("nr_throttled ")?.parse().ok())
            .context("no nr_throttled")
    }
}

impl Drop for Quota {
    fn drop(&mut self) {
        let _ = fs::remove_dir(&self.0);
    }
}
