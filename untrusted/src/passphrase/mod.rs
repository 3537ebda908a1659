//! Encryption at rest under a passphrase: Argon2id (RFC 9106), then XChaCha20-Poly1305.

mod stretch;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use quorate_common::internal::base::wire::Format;
use quorate_common::{Error, Refusal, RefusalKind, Result, limits};
use zeroize::Zeroizing;

use self::stretch::Stretch;
use crate::file;

const FORMAT: Format = Format { what: "encrypted file", magic: *b"QRpw", version: 1 };
const NONCE: usize = 24;
const TAG: usize = 16;

/// The most bytes in a passphrase file.
const MAX_FILE: usize = 64 << 10;

/// How many keys a passphrase remembers. A handover needs two: for the old keys and for the new.
const REMEMBERED: usize = 8;

type FileKey = Zeroizing<[u8; 32]>;

/// A passphrase under which the software back end encrypts a member's keys.
///
/// Turning it into a key takes 64 MiB and a fraction of a second. It and its clones remember that key,
/// so that the members of a local committee pay once between them. It is wiped when the last clone is
/// dropped, and `Debug` does not show it.
///
/// ```
/// use quorate::{Backend, KeySpec, Passphrase, Quorum, Scheme, setup};
///
/// let backend = Backend::software_with_passphrase(Passphrase::from_bytes(b"correct horse\n")?);
/// let votes = KeySpec::new("votes", Scheme::StandardSignature, Quorum::new(2)?);
/// let made = setup::local(3, 1, &[votes], &backend)?;
///
/// assert!(made.members[0].sealed.is_encrypted());
/// assert!(made.open(&Backend::software()).is_err());
/// made.open(&backend)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Passphrase(Arc<Shared>);

struct Shared {
    line: Zeroizing<Vec<u8>>,
    /// Held while a key is derived, so that many threads together need the memory of one.
    keys: Mutex<Keys>,
}

#[derive(Default)]
struct Keys {
    /// What new files are written with. It never comes from a file, whose author could make it cheap.
    own: Option<Stretch>,
    /// The latest keys. Each is boxed, so that moving the list leaves no copy of one behind.
    derived: Vec<(Stretch, Box<FileKey>)>,
}

impl Passphrase {
    /// Takes the first line of a file's content, without its line end (LF or CRLF) and without a UTF-8
    /// byte order mark. Every other byte of that line counts, spaces included.
    ///
    /// # Errors
    ///
    /// If the line is empty, if the content is UTF-16 or longer than 64 KiB, or if it is binary and goes
    /// on after the line, which would then be a small part of the secret.
    pub fn from_bytes(content: &[u8]) -> Result<Self> {
        limits::check("bytes in a passphrase file", content.len(), MAX_FILE)?;
        let refuse = |problem| Err(Error::invalid("passphrase", problem));
        if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = content {
            return refuse("the file is in UTF-16; save it as UTF-8");
        }
        let content = content.strip_prefix("\u{feff}".as_bytes()).unwrap_or(content);
        let mut parts = content.splitn(2, |&byte| byte == b'\n');
        let (line, rest) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if line.is_empty() {
            return refuse("the first line is empty; put the passphrase there");
        }
        if !rest.trim_ascii().is_empty() && str::from_utf8(content).is_err() {
            return refuse(
                "the file is not text, and only its bytes before the first line end would count; write the \
                 secret as one line, in hex or base64",
            );
        }
        Ok(Self(Arc::new(Shared { line: Zeroizing::new(line.into()), keys: Mutex::default() })))
    }

    /// Reads a file, which may be a pipe, as [`Passphrase::from_bytes`] does.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let content =
            Zeroizing::new(file::read(path, "a passphrase file", MAX_FILE).map_err(file::at(path))?);
        Self::from_bytes(&content).map_err(|error| error.in_file(path.display()))
    }

    /// The passphrase itself, for formats that have a key derivation of their own.
    #[cfg(feature = "files")]
    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.0.line
    }

    /// The cipher for a file that was written with `stretch`.
    fn cipher(&self, keys: &mut Keys, stretch: Stretch) -> Result<XChaCha20Poly1305, Refusal> {
        let cipher = |key: &FileKey| XChaCha20Poly1305::new((&**key).into());
        if let Some((_, key)) = keys.derived.iter().find(|(known, _)| *known == stretch) {
            return Ok(cipher(key));
        }
        let key = Box::new(stretch.derive(&self.0.line)?);
        let found = cipher(&key);
        keys.derived.truncate(REMEMBERED - 1);
        keys.derived.insert(0, (stretch, key));
        Ok(found)
    }

    fn keys(&self) -> std::sync::MutexGuard<'_, Keys> {
        self.0.keys.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// For the software back end and the fuzzer. `purpose` says what the plaintext is, and a file opens only
/// for the purpose that it was written for.
#[doc(hidden)]
impl Passphrase {
    /// Whether `bytes` claim to be what [`Passphrase::encrypt`] gives.
    pub fn is_encrypted(bytes: &[u8]) -> bool {
        bytes.starts_with(&FORMAT.magic)
    }

    pub fn encrypt(&self, purpose: &str, plaintext: &[u8]) -> Result<Vec<u8>, Refusal> {
        let mut keys = self.keys();
        let stretch = match keys.own {
            Some(stretch) => stretch,
            None => *keys.own.insert(Stretch::recommended(random()?)),
        };
        // Files share a key, so the nonce is long enough to be drawn at random.
        let nonce: [u8; NONCE] = random()?;
        let mut out = FORMAT.writer(Stretch::LEN + NONCE + plaintext.len() + TAG);
        stretch.write(&mut out);
        out.raw(&nonce);
        let payload = Payload { msg: plaintext, aad: &[out.as_bytes(), purpose.as_bytes()].concat() };
        let ciphertext = (self.cipher(&mut keys, stretch)?.encrypt(&nonce.into(), payload))
            .map_err(|_| Refusal::new(RefusalKind::Platform, "the secret is too long to encrypt"))?;
        out.raw(&ciphertext);
        Ok(out.finish())
    }

    pub fn decrypt(&self, purpose: &str, bytes: &[u8]) -> Result<Zeroizing<Vec<u8>>, Refusal> {
        let file =
            Encrypted::read(bytes).map_err(|error| Refusal::new(RefusalKind::Sealed, error.to_string()))?;
        let payload = Payload { msg: file.ciphertext, aad: &[file.header, purpose.as_bytes()].concat() };
        let cipher = self.cipher(&mut self.keys(), file.stretch)?;
        cipher.decrypt(file.nonce.into(), payload).map(Zeroizing::new).map_err(|_| {
            Refusal::new(
                RefusalKind::Sealed,
                "the passphrase is wrong, or the file was altered; give the passphrase that it was written with",
            )
        })
    }
}

/// The parts of an encrypted file.
struct Encrypted<'a> {
    /// Everything before the ciphertext.
    header: &'a [u8],
    stretch: Stretch,
    nonce: &'a [u8; NONCE],
    ciphertext: &'a [u8],
}

impl<'a> Encrypted<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = FORMAT.reader(bytes)?;
        let (stretch, nonce, ciphertext) = (Stretch::read(&mut reader)?, reader.array()?, reader.rest());
        if ciphertext.len() < TAG {
            return Err(reader.invalid("it is cut short"));
        }
        Ok(Self { header: bytes.split_at(bytes.len() - ciphertext.len()).0, stretch, nonce, ciphertext })
    }
}

fn random<const N: usize>() -> Result<[u8; N], Refusal> {
    let mut bytes = [0; N];
    fill_random(&mut bytes).map(|()| bytes)
}

/// Fills `out` from the system's randomness.
pub(crate) fn fill_random(out: &mut [u8]) -> Result<(), Refusal> {
    getrandom::fill(out).map_err(|error| {
        Refusal::new(RefusalKind::Platform, format!("the system gave no randomness: {error}"))
    })
}

impl fmt::Debug for Passphrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Passphrase(..)")
    }
}
