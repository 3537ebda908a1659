//! Sides that run in other processes, since one program cannot hold two commits of Quorate.
//!
//! Today's side runs in a worker too, so that the two differ in nothing but Quorate's code.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use quorate_benches::Side;

struct Worker(Child);

impl Drop for Worker {
    /// `wait` closes its input, which ends it.
    fn drop(&mut self) {
        drop(self.0.wait());
    }
}

fn start(program: &Path, name: &str, size: u16) -> Side {
    let mut worker = Command::new(program)
        .args([name, &size.to_string()])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map(Worker)
        .unwrap_or_else(|error| panic!("cannot start {}: {error}", program.display()));
    let mut answers = BufReader::new(worker.0.stdout.take().unwrap()).lines();
    Box::new(move || {
        let Worker(child) = &mut worker;
        writeln!(child.stdin.as_mut().unwrap()).unwrap();
        Duration::from_nanos(answers.next().expect("a worker failed").unwrap().parse().unwrap())
    })
}

/// Today's worker, which lies beside this program, and then the base commit's.
pub fn sides(name: &str, size: u16) -> Vec<Side> {
    let today = std::env::current_exe().unwrap().with_file_name("worker");
    let base = std::env::var_os("QUORATE_BASE_WORKER").expect("no base worker; run `make ratios`");
    [today, PathBuf::from(base)].iter().map(|program| start(program, name, size)).collect()
}
