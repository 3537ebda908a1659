//! Runs the built command in a scratch directory.

mod process;
mod roster;
mod script;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use tempfile::TempDir;

pub use process::*;
pub use roster::*;

/// The image that commands run in, when the tests are to use SGX.
pub fn enclave() -> Option<String> {
    std::env::var("QUORATE_ENCLAVE").ok().filter(|_| cfg!(feature = "sgx"))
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
        self.spawn(line).with_input(stdin)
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
        let opens_enclave =
            matches!(words[0], "setup" | "handover" | "recover" | "check" | "share" | "serve")
                || (words[0] == "combine" && words.contains(&"--dir"));
        if let Some(image) = enclave().filter(|_| opens_enclave && !words.contains(&"--enclave")) {
            command.args(["--enclave", &image]);
        }
        Process::start(command.current_dir(self.0.path()), line)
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

    /// Signs with the key `votes` by these members, whose directories are in `parent`.
    pub fn votes_work(&self, parent: &str, members: [u16; 3]) {
        self.write("block", "block 7");
        let shares = self.shares(parent, "--key votes --in block", members);
        let committee = format!("--committee {parent}/{}/committee.json --key votes --in block", members[0]);
        let signature = self.run(&format!("combine {committee} --out - {shares}")).ok().stdout.clone();
        self.run_with(&format!("verify {committee} --signature -"), &signature).ok();
    }

    /// Starts one member's set-up from `roster.toml`, into `e1/<id>`.
    pub fn setup(&self, id: u16) -> Process {
        self.spawn(&setup_line(id))
    }
}

pub fn setup_line(id: u16) -> String {
    format!("setup --roster roster.toml --identity {id}.pem --dir e1/{id}")
}
