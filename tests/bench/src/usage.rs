//! Reads a process's use of CPU and memory from Linux's `/proc`.

use std::fs::read_to_string;

/// The unit of `/proc/PID/stat` on every architecture in use.
const MICROS_PER_TICK: f64 = 10_000.0;

/// User and system time of all threads, and of children that have ended, such as an AOF's rewrite.
pub fn cpu_micros(process: u32) -> f64 {
    let stat = read_to_string(format!("/proc/{process}/stat")).unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    fields.skip(11).take(4).map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>()
        * MICROS_PER_TICK
}

/// Returns the resident memory, without the program's own code.
pub fn memory_kib(process: u32) -> f64 {
    let status = read_to_string(format!("/proc/{process}/status")).unwrap();
    let size = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    size.trim_end_matches("kB").trim().parse().unwrap()
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
