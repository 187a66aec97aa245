//! What the figures were measured on.

use std::env::consts::{ARCH, OS};
use std::process::Command;
use std::{env, fs, thread};

const PEERS: [&str; 10] = [
    "bevy_ecs",
    "crossbeam-channel",
    "disruptor",
    "evenio",
    "flume",
    "hecs",
    "hierarchical_hash_wheel_timer",
    "kanal",
    "rtrb",
    "tokio-util",
];

pub fn cores() -> usize {
    thread::available_parallelism().map_or(1, usize::from)
}

/// The processor, the system and the compiler, in one line.
pub fn describe() -> String {
    let cpu = cpu().unwrap_or_else(|| "unknown CPU".into());
    let rustc = output("rustc", &["--version"]).unwrap_or_else(|| "unknown rustc".into());
    format!("{cpu}, {} cores, {OS} {ARCH}, {rustc}", cores())
}

/// Each peer with the version that was built.
pub fn peer_versions() -> String {
    let lock: Vec<_> = include_str!("../Cargo.lock").lines().collect();
    let versioned = |name| {
        let entry = lock.windows(2).find(|lines| lines[0] == format!("name = \"{name}\""));
        let version = entry.and_then(|lines| lines[1].split('"').nth(1));
        format!("{name} {}", version.expect("every peer is in Cargo.lock"))
    };
    PEERS.map(versioned).join(", ")
}

fn cpu() -> Option<String> {
    match OS {
        "macos" => output("sysctl", &["-n", "machdep.cpu.brand_string"]),
        "windows" => env::var("PROCESSOR_IDENTIFIER").ok(),
        _ => {
            let info = fs::read_to_string("/proc/cpuinfo").ok()?;
            let line = info.lines().find(|line| line.starts_with("model name"))?;
            Some(line.split_once(':')?.1.trim().to_owned())
        }
    }
}

fn output(program: &str, arguments: &[&str]) -> Option<String> {
    let output = Command::new(program).args(arguments).output().ok()?;
    let text = String::from_utf8(output.stdout).ok()?;
    output.status.success().then(|| text.trim().to_owned())
}
