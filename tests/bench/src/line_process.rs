//! A child process that reads and writes lines of text. It is killed when it is dropped.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde::Serialize;

pub struct LineProcess {
    process: std::process::Child,
    output: BufReader<ChildStdout>,
}

impl LineProcess {
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self { output: BufReader::new(process.stdout.take().unwrap()), process }
    }

    /// Starts this same program with one of its hidden subcommands.
    pub fn subcommand(command: &str) -> Self {
        Self::spawn(Command::new(std::env::current_exe().unwrap()).arg(command))
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn send(&mut self, instruction: &impl Serialize) {
        writeln!(self.process.stdin.as_ref().unwrap(), "{}", serde_json::json!(instruction))
            .unwrap();
    }

    pub fn line(&mut self) -> String {
        let mut line = String::new();
        assert_ne!(
            self.output.read_line(&mut line).unwrap(),
            0,
            "a process of the benchmark has ended"
        );
        line.trim().into()
    }
}

impl Drop for LineProcess {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
