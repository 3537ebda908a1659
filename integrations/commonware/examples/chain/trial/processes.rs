//! The validators' processes and ports. Dropping this ends them all.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;

use super::Input;
use crate::Result;

pub struct Processes {
    root: PathBuf,
    inbox: Sender<Input>,
    running: BTreeMap<u16, (Child, JoinHandle<()>)>,
    ports: BTreeMap<u16, u16>,
    /// A node's port is held while the node is down, so that no other program gets it.
    held: BTreeMap<u16, TcpListener>,
}

impl Processes {
    pub fn new(root: &Path, inbox: Sender<Input>) -> Self {
        Self {
            root: root.into(),
            inbox,
            running: BTreeMap::new(),
            ports: BTreeMap::new(),
            held: BTreeMap::new(),
        }
    }

    pub fn home(&self, id: u16) -> PathBuf {
        self.root.join(id.to_string())
    }

    /// Holds this node's port, which is a free one the first time.
    pub fn hold(&mut self, id: u16) -> Result<u16> {
        let port = self.ports.entry(id).or_default();
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, *port))?;
        *port = listener.local_addr()?.port();
        self.held.insert(id, listener);
        Ok(*port)
    }

    pub fn release(&mut self, id: u16) {
        self.held.remove(&id);
    }

    pub fn start(&mut self, id: u16) -> Result {
        self.release(id);
        let mut command = Command::new(std::env::current_exe()?);
        let mut child = command
            .arg("validator")
            .arg(self.home(id))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let (output, inbox) = (child.stdout.take().expect("it is piped"), self.inbox.clone());
        let reader = std::thread::spawn(move || {
            let mut output = BufReader::new(output);
            let mut line = String::new();
            // A kill can cut the last line short.
            while output.read_line(&mut line).is_ok() && line.pop() == Some('\n') {
                let _ = inbox.send(Input::Line(id, std::mem::take(&mut line)));
            }
        });
        self.running.insert(id, (child, reader));
        Ok(())
    }

    pub fn order(&mut self, id: u16, order: &str) -> Result {
        let input = self.running.get_mut(&id).and_then(|(child, _)| child.stdin.as_mut());
        Ok(writeln!(input.ok_or("that validator is not running")?, "{order}")?)
    }

    /// Sends SIGKILL. All that it has said is in the inbox afterwards.
    pub fn kill(&mut self, id: u16) -> Result {
        let (mut child, reader) = self.running.remove(&id).ok_or("that validator is not running")?;
        child.kill()?;
        child.wait()?;
        reader.join().map_err(|_| "its output could not be read")?;
        self.hold(id).map(drop)
    }

    pub fn check_alive(&mut self) -> Result {
        for (id, (child, _)) in &mut self.running {
            if let Some(status) = child.try_wait()? {
                return Err(format!("validator {id} ended by itself, with {status}").into());
            }
        }
        Ok(())
    }

    /// The names in this validator's directory of keys that are keys or run files, in order.
    pub fn key_files(&self, id: u16) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for entry in self.home(id).join("keys").read_dir()? {
            names.push(entry?.file_name().to_string_lossy().into_owned());
        }
        names.retain(|name| !name.ends_with(".evidence"));
        names.sort();
        Ok(names)
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        for (child, _) in self.running.values_mut() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
