//! Runs the built command in a scratch directory.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use tempfile::TempDir;

/// A process that says nothing for this long has hung.
const PATIENCE: Duration = Duration::from_secs(300);

pub const THREE_KEYS: &str = r#"
[[key]]
name = "votes"
scheme = "split-signature"
quorum = "n-t"

[[key]]
name = "mempool"
scheme = "split-encryption"

[[key]]
name = "leader"
scheme = "common-coin"
"#;

/// The image that commands run in, when the tests are to use SGX.
pub fn enclave() -> Option<String> {
    std::env::var("QUORATE_ENCLAVE").ok().filter(|_| cfg!(feature = "sgx"))
}

/// The `[attestation]` lines that the tests' back end passes.
fn policy() -> String {
    match enclave().map(|image| quorate::SgxImage::from_bytes(&std::fs::read(image).unwrap()).unwrap()) {
        None => "kind = \"software\"".into(),
        Some(image) if image.kind() == quorate::EnclaveKind::Simulation => "kind = \"simulation\"".into(),
        Some(image) => format!(
            r#"kind = "dcap"
               measurements = [{:?}]
               tcb_statuses = ["UpToDate", "SWHardeningNeeded", "ConfigurationNeeded", "OutOfDate",
                               "ConfigurationAndSWHardeningNeeded", "OutOfDateConfigurationNeeded"]
               collateral = {:?}"#,
            hex::encode(image.measurement()),
            std::env::var("QUORATE_COLLATERAL").unwrap()
        ),
    }
}

pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With a committee of four in `net`, made by `setup --local` with these further arguments.
    pub fn with_committee(arguments: &str) -> Self {
        let sandbox = Self::new();
        sandbox.run(&format!("setup --local --members 4 --dir net {arguments}")).ok();
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// The names in a directory, hidden ones too.
    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Runs `quorate` with the words of `line`.
    pub fn run(&self, line: &str) -> Run {
        self.run_with(line, b"")
    }

    pub fn run_with(&self, line: &str, stdin: &[u8]) -> Run {
        let mut process = self.spawn(line);
        let _ = process.child.stdin.take().unwrap().write_all(stdin);
        process.finish()
    }

    pub fn spawn(&self, line: &str) -> Process {
        self.spawn_after(":", line)
    }

    /// Starts `quorate` from a shell that has first run `prelude`.
    pub fn spawn_after(&self, prelude: &str, line: &str) -> Process {
        let words: Vec<&str> = line.split(' ').filter(|word| !word.is_empty()).collect();
        let mut command = Command::new("sh");
        command
            .args(["-c", &format!("{prelude}; exec \"$0\" \"$@\""), env!("CARGO_BIN_EXE_quorate")])
            .args(&words);
        let opens_enclave = matches!(words[0], "setup" | "handover" | "recover" | "check" | "share")
            || (words[0] == "combine" && words.contains(&"--dir"));
        if let Some(image) = enclave().filter(|_| opens_enclave && !words.contains(&"--enclave")) {
            command.args(["--enclave", &image]);
        }
        command
            .current_dir(self.0.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let (mut stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || BufReader::new(stderr).lines().try_for_each(|line| sender.send(line.unwrap())));
        let stdout = thread::spawn(move || {
            let mut bytes = Vec::new();
            stdout.read_to_end(&mut bytes).unwrap();
            bytes
        });
        Process { child, line: line.into(), lines, stderr: String::new(), stdout: Some(stdout) }
    }

    /// Makes shares for `subject` in the directories `<parent>/<id>`, and returns the files' names.
    pub fn shares(&self, parent: &str, subject: &str, members: impl IntoIterator<Item = u16>) -> String {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        let share = |id| {
            let name = format!("{id}.{}.share", NEXT.fetch_add(1, Ordering::Relaxed));
            self.run(&format!("share --dir {parent}/{id} {subject} --out {name}")).ok();
            name
        };
        members.into_iter().map(share).collect::<Vec<_>>().join(" ")
    }

    /// The public key of the operator `<id>.pem`, who is made on first use.
    pub fn operator(&self, id: u16) -> String {
        if !self.has(&format!("{id}.pem")) {
            self.write(&format!("{id}.pub"), self.run(&format!("identity new --out {id}.pem")).ok().line());
        }
        self.text(&format!("{id}.pub"))
    }

    /// Writes a roster, and returns its text.
    pub fn roster(&self, name: &str, plan: &Plan) -> String {
        let mut entries = String::new();
        for &id in &plan.members {
            let (port, operator) = (free_port(), self.operator(id));
            entries += &format!(
                "\n[[member]]\nid = {id}\naddress = \"127.0.0.1:{port}\"\noperator = \"{operator}\"\n"
            );
        }
        for id in &plan.leaving {
            entries += &format!("\n[[leaving]]\nid = {id}\naddress = \"127.0.0.1:{}\"\n", free_port());
        }
        let Plan { faults, absent, round, keys, .. } = plan;
        let start = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(plan.start_in);
        let previous =
            plan.previous.as_ref().map_or(String::new(), |previous| format!("previous = \"{previous}\"\n"));
        let policy = policy();
        let text = format!(
            "{previous}name = \"test\"\nfaults = {faults}\nabsent = {absent}\nstart = {start:.3}\nround = \"{round}\"\n\n\
             [attestation]\n{policy}\n{entries}{keys}"
        );
        self.write(name, &text);
        text
    }

    /// Starts one member's set-up from `roster.toml`, into `e1/<id>`.
    pub fn setup(&self, id: u16) -> Process {
        self.spawn(&setup_line(id))
    }
}

pub fn setup_line(id: u16) -> String {
    format!("setup --roster roster.toml --identity {id}.pem --dir e1/{id}")
}

pub struct Plan {
    pub members: Vec<u16>,
    pub leaving: Vec<u16>,
    pub faults: u16,
    pub absent: u16,
    /// Seconds from now.
    pub start_in: i64,
    pub round: &'static str,
    pub previous: Option<String>,
    pub keys: String,
}

impl Plan {
    /// Its start is so far off that a run which waits for any deadline counts as hung.
    pub fn new(members: impl IntoIterator<Item = u16>) -> Self {
        let members = members.into_iter().collect();
        Self {
            members,
            leaving: Vec::new(),
            faults: 1,
            absent: 0,
            start_in: 900,
            round: "2s",
            previous: None,
            keys: THREE_KEYS.into(),
        }
    }
}

/// Below the range from which the kernel picks the ports of outgoing connections.
fn free_port() -> u16 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let candidate =
        || (10_000 + (std::process::id() % 50 * 400 + NEXT.fetch_add(1, Ordering::Relaxed)) % 20_000) as u16;
    std::iter::repeat_with(candidate)
        .take(20_000)
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}

/// A running command. Dropping it kills it.
pub struct Process {
    child: Child,
    line: String,
    lines: Receiver<String>,
    stderr: String,
    stdout: Option<JoinHandle<Vec<u8>>>,
}

impl Process {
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
