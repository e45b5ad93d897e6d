//! Tells the binary which commit it is built from: `PICAS_COMMIT` if that is set, as in a build
//! without the repository, or else what git says.

use std::process::Command;

fn git(args: &[&str]) -> Option<String> {
    let output =
        Command::new("git").args(args).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}

fn commit_in_git() -> Option<String> {
    // A copy of the source may be inside some other repository, whose commit would mislead.
    git(&["ls-files", "--error-unmatch", "build.rs"])?;
    // Git appends to this file whenever HEAD moves.
    println!("cargo::rerun-if-changed={}", git(&["rev-parse", "--git-path", "logs/HEAD"])?);
    git(&["rev-parse", "HEAD"])
}

fn main() {
    println!("cargo::rerun-if-env-changed=PICAS_COMMIT");
    let given = std::env::var("PICAS_COMMIT").ok().map(|commit| commit.trim().to_owned());
    let commit = given.filter(|commit| !commit.is_empty()).or_else(commit_in_git);
    println!("cargo::rustc-env=BUILD_COMMIT={}", commit.as_deref().unwrap_or("unknown"));
}
