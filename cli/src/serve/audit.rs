//! The audit log: a line for each approval, written before anything of it leaves this member.

use std::fs::File;
use std::io::{self, Write};
use std::net::SocketAddr;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::session::{Cause, Refusal, Subject};
use super::{lock, log};

pub struct Audit {
    path: PathBuf,
    sink: Mutex<Sink>,
    is_synced: AtomicBool,
}

struct Sink {
    file: Arc<File>,
    /// The last write failed, and may have left half a line.
    is_torn: bool,
}

fn append_to(path: &Path) -> io::Result<Arc<File>> {
    File::options().append(true).create(true).mode(0o600).open(path).map(Arc::new)
}

impl Audit {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self {
            sink: Mutex::new(Sink { file: append_to(&path)?, is_torn: false }),
            path,
            is_synced: true.into(),
        })
    }

    /// Goes on in whatever file has the log's name now, as rotation needs.
    pub fn reopen(&self) {
        match append_to(&self.path) {
            Ok(file) => {
                let old = std::mem::replace(&mut lock(&self.sink).file, file);
                sync(&old);
                log::info("audit_reopened", json!({}));
            }
            Err(error) => log::error("audit_failed", json!({ "error": error.to_string() })),
        }
    }

    /// If this fails, the approval must go no further.
    pub fn record(
        &self,
        token: &str,
        from: SocketAddr,
        verb: &str,
        key: &str,
        what: Value,
    ) -> Result<(), Refusal> {
        let who = json!({ "token": token, "from": from.to_string(), "verb": verb, "key": key });
        let mut line = log::line(who, what);

        let mut sink = lock(&self.sink);
        if sink.is_torn {
            line.insert(0, '\n');
        }
        let written = (&*sink.file).write_all(line.as_bytes());
        sink.is_torn = written.is_err();
        self.is_synced.store(false, Ordering::Relaxed);
        written.map_err(|error| {
            Refusal::new(Cause::Own, format_args!("nothing was approved, since the audit log fails: {error}"))
        })
    }

    pub fn sync(&self) {
        if !self.is_synced.swap(true, Ordering::Relaxed) {
            let file = lock(&self.sink).file.clone();
            sync(&file);
        }
    }
}

pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// What the log says of a request.
pub fn describe(subject: &Subject) -> Value {
    match subject {
        Subject::Message { message, path } => json!({ "path": path.to_string(), "sha256": hash(message) }),
        Subject::Ciphertexts { label, ciphertexts } => {
            json!({ "label": hex::encode(label), "sha256": Vec::from_iter(ciphertexts.iter().map(hash)) })
        }
        Subject::Toss { label, number } => json!({ "label": hex::encode(label), "number": number }),
    }
}

fn sync(file: &File) {
    // A pipe or a device has nothing to sync.
    if let Some(error) = file.sync_data().err().filter(|error| error.kind() != io::ErrorKind::InvalidInput) {
        log::error("audit_failed", json!({ "error": error.to_string() }));
    }
}
