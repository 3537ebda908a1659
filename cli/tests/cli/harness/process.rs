//! A running command, and what it has said.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// A process that says nothing for this long has hung.
const PATIENCE: Duration = Duration::from_secs(300);

/// A running command. Dropping it kills it.
pub struct Process {
    child: Child,
    line: String,
    lines: Receiver<String>,
    stderr: String,
    stdout: Option<JoinHandle<Vec<u8>>>,
}

impl Process {
    pub(super) fn start(command: &mut Command, line: &str) -> Self {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || BufReader::new(stderr).lines().try_for_each(|line| sender.send(line.unwrap())));
        let stdout = thread::spawn(move || {
            let mut bytes = Vec::new();
            stdout.read_to_end(&mut bytes).unwrap();
            bytes
        });
        Self { child, line: line.into(), lines, stderr: String::new(), stdout: Some(stdout) }
    }

    pub fn give(&mut self, stdin: &[u8]) {
        let _ = self.child.stdin.take().unwrap().write_all(stdin);
    }

    fn read_line(&mut self) -> bool {
        match self.lines.recv_timeout(PATIENCE) {
            Ok(line) => self.stderr += &(line + "\n"),
            Err(RecvTimeoutError::Disconnected) => return false,
            Err(RecvTimeoutError::Timeout) => panic!("`{}` hangs after:\n{}", self.line, self.stderr),
        }
        true
    }

    #[track_caller]
    pub fn wait_for(&mut self, words: &str) {
        while !self.stderr.contains(words) {
            assert!(self.read_line(), "`{}` ended without saying {words:?}:\n{}", self.line, self.stderr);
        }
    }

    /// Reads on until it has said one of these, or has ended.
    pub fn wait_for_any(&mut self, choices: &[&str]) {
        while !choices.iter().any(|words| self.stderr.contains(words)) && self.read_line() {}
    }

    pub fn signal(&self, signal: rustix::process::Signal) {
        rustix::process::kill_process(rustix::process::Pid::from_child(&self.child), signal).unwrap();
    }

    pub fn finish(mut self) -> Run {
        while self.read_line() {}
        let (code, stdout) = (self.child.wait().unwrap().code(), self.stdout.take().unwrap().join().unwrap());
        Run { line: self.line.clone(), code, stdout, stderr: self.stderr.clone() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Starts all of them before it waits for any.
pub fn finish(processes: impl IntoIterator<Item = Process>) -> Vec<Run> {
    Vec::from_iter(processes).into_iter().map(Process::finish).collect()
}

/// The fingerprint that all of these runs ended with.
#[track_caller]
pub fn agreed(runs: &[Run]) -> String {
    let fingerprint = runs[0].ok().line();
    assert_eq!(fingerprint.len(), 64);
    for run in runs {
        assert_eq!(run.ok().line(), fingerprint);
    }
    fingerprint
}

pub struct Run {
    line: String,
    /// None if a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, Some(code), "`{}` said:\n{}", self.line, self.stderr);
        self
    }

    #[track_caller]
    pub fn ok(&self) -> &Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.stderr.contains(words), "`{}` did not say {words:?}:\n{}", self.line, self.stderr);
        self
    }

    /// Standard output, without the last line end.
    pub fn line(&self) -> String {
        String::from_utf8_lossy(&self.stdout).trim_end().into()
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_slice(&self.stdout).unwrap()
    }
}
