//! Shell scripts in the sandbox. Their `quorate` gets no `--enclave` that they do not give it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use super::{Process, Run, Sandbox};

const PROGRAM: &str = env!("CARGO_BIN_EXE_quorate");
const NOBODY: u32 = 65534;

impl Sandbox {
    /// Runs a script that stops at its first failure.
    pub fn script(&self, script: &str) -> Run {
        self.spawn_script(script).with_input(b"")
    }

    pub fn spawn_script(&self, script: &str) -> Process {
        Process::start(&mut self.shell(script, Path::new(PROGRAM).parent().unwrap()), script)
    }

    /// As [`Self::script`], by a user who owns the sandbox and whom permissions bind, as they do not root.
    pub fn unprivileged(&self, script: &str) -> Run {
        let script = format!("trap 'chmod -R u+rwx \"$HOME\"' EXIT; {script}");
        // Another user may be unable to reach the build directory.
        let programs =
            tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir().unwrap();
        self.script(&format!("install -m 755 '{PROGRAM}' '{0}'; chmod 755 '{0}'", programs.path().display()))
            .ok();
        let mut shell = self.shell(&script, programs.path());
        if rustix::process::geteuid().is_root() {
            self.script(&format!("chown -R {NOBODY} .")).ok();
            shell.uid(NOBODY).gid(NOBODY);
        }
        Process::start(&mut shell, &script).with_input(b"")
    }

    fn shell(&self, script: &str, programs: &Path) -> Command {
        let mut shell = Command::new("sh");
        let path = format!("{}:{}", programs.display(), std::env::var("PATH").unwrap());
        shell.args(["-ec", script]).env("PATH", path).env("HOME", self.path("")).current_dir(self.path(""));
        shell
    }

    pub fn mode(&self, name: &str) -> u32 {
        fs::metadata(self.path(name)).unwrap().permissions().mode() & 0o777
    }

    /// Every path in the sandbox, with a checksum of each file.
    pub fn tree(&self) -> String {
        self.script("{ find . ! -type f; find . -type f -exec cksum {} +; } | sort").ok().line()
    }
}

impl Process {
    /// Gives it all of its standard input, and waits for its end.
    pub fn with_input(mut self, stdin: &[u8]) -> Run {
        self.give(stdin);
        self.finish()
    }
}
