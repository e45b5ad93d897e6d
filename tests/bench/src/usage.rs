//! Reads a process's use of CPU and memory from Linux's `/proc`, and Redis's own counts.

use std::fs::read_to_string;

use picas_harness::servers::Redis;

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

/// The share of the machine's CPU time that has been idle since `earlier`, which is an earlier result
/// of [`machine_ticks`].
pub fn idle_share(earlier: [f64; 2]) -> f64 {
    let [idle, all] = machine_ticks();
    (idle - earlier[0]) / (all - earlier[1])
}

/// The machine's idle time, and its time of every kind.
pub fn machine_ticks() -> [f64; 2] {
    let stat = read_to_string("/proc/stat").unwrap();
    let ticks: Vec<f64> =
        stat.split_whitespace().skip(1).take(8).map(|ticks| ticks.parse().unwrap()).collect();
    [ticks[3] + ticks[4], ticks.iter().sum()]
}

/// Adds up a line of `INFO stats` over the primaries.
pub fn redis_stat(redis: &Redis, name: &str) -> f64 {
    let info = redis.on_primaries::<String>(&["INFO", "stats"]).concat();
    info.lines()
        .filter_map(|line| line.strip_prefix(name)?.strip_prefix(':')?.parse::<f64>().ok())
        .sum()
}

/// Prints a row of a table whose last column is the target, and returns whether that is met.
pub fn print_row(cells: &str, target: &str, is_met: bool) -> bool {
    println!("| {cells} | {target}, {} |", if is_met { "met" } else { "MISSED" });
    is_met
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
