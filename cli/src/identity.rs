//! An operator's Ed25519 key on disk, and the record of the rosters that it has taken part in.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use ed25519_dalek::SigningKey;
use ed25519_dalek::pkcs8::spki::der::pem::LineEnding;
use ed25519_dalek::pkcs8::{DecodePrivateKey, EncodePrivateKey, KeypairBytes};
use zeroize::Zeroizing;

use crate::failure::{Failure, InFile, Result};
use crate::files::{self, Access, KIB};
use crate::ui;

const BEGIN: &str = "-----BEGIN PRIVATE KEY-----";
const END: &str = "-----END PRIVATE KEY-----";
const REMEDY: &str =
    "Make one with `quorate identity new --out FILE` or `openssl genpkey -algorithm ed25519`.";

pub struct Identity(SigningKey);

impl Identity {
    pub fn generate() -> Result<Self> {
        let mut seed = Zeroizing::new([0; 32]);
        getrandom::fill(seed.as_mut_slice())
            .map_err(|error| Failure::system(format_args!("the system gave no randomness: {error}")))?;
        Ok(Self(SigningKey::from_bytes(&seed)))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let bytes = Zeroizing::new(files::read(path, "an identity", 64 * KIB)?);
        let identity = Self::from_pem(&bytes).in_file(path)?;
        if fs::metadata(path).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o077 != 0) {
            ui::warn(format_args!("other users can read {}; run `chmod 600` on it", path.display()));
        }
        Ok(identity)
    }

    /// Takes the first private key in the file, however its lines are ended or indented.
    pub fn from_pem(bytes: &[u8]) -> Result<Self> {
        // PEM is ASCII, so dropping the rest also undoes UTF-16, and in one buffer that is wiped.
        let mut pem = Zeroizing::new(String::with_capacity(bytes.len()));
        pem.extend(bytes.iter().filter(|&&b| b.is_ascii_graphic() || b == b' ').map(|&b| char::from(b)));
        let Some((body, _)) = pem.split_once(BEGIN).and_then(|(_, rest)| rest.split_once(END)) else {
            let found = if pem.contains("ENCRYPTED PRIVATE KEY") {
                return Err(Failure::usage("this key is encrypted")
                    .hint("Decrypt it with `openssl pkey -in FILE -out NEW-FILE`."));
            } else if pem.contains("OPENSSH PRIVATE KEY") {
                "an OpenSSH key"
            } else if pem.contains("PUBLIC KEY-----") {
                "a public key"
            } else {
                "something else, or cut short"
            };
            return Err(Failure::usage(format_args!(
                "an identity is an Ed25519 private key in PKCS#8 PEM, and this is {found}"
            ))
            .hint(REMEDY));
        };
        let mut strict = Zeroizing::new(String::with_capacity(2 * body.len() + 64));
        strict.push_str(BEGIN);
        for (i, c) in body.chars().filter(|&c| c != ' ').enumerate() {
            if i % 64 == 0 {
                strict.push('\n');
            }
            strict.push(c);
        }
        strict.extend(["\n", END, "\n"]);
        SigningKey::from_pkcs8_pem(&strict)
            .map(Self)
            .map_err(|_| Failure::usage("this private key is damaged, or is not an Ed25519 key").hint(REMEDY))
    }

    pub fn to_pem(&self) -> Result<Zeroizing<String>> {
        self.pkcs8().to_pkcs8_pem(LineEnding::LF).map_err(Failure::system)
    }

    pub fn to_der(&self) -> Result<Zeroizing<Vec<u8>>> {
        Ok(self.pkcs8().to_pkcs8_der().map_err(Failure::system)?.to_bytes())
    }

    /// Version 1, without the public key: OpenSSL 3.0 reads no other.
    fn pkcs8(&self) -> KeypairBytes {
        KeypairBytes { secret_key: self.0.to_bytes(), public_key: None }
    }

    pub fn seed(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    pub fn public(&self) -> [u8; 32] {
        self.0.verifying_key().to_bytes()
    }
}

/// The mark, beside an identity, that it has taken part in one roster.
///
/// A second run would sign a second enclave under the same id, which the others count as cheating.
pub struct Attempt(PathBuf);

impl Attempt {
    /// Fails if the identity has run this roster.
    pub fn new(identity: &Path, roster_id: &[u8; 32]) -> Result<Self> {
        // Links are followed, so that two names for one key share one record.
        let Some(file) =
            fs::canonicalize(identity).ok().filter(|file| file.is_file() && !files::is_stream(identity))
        else {
            return Err(Failure::usage(
                "--identity must be a regular file, since each attempt is recorded beside it",
            ));
        };
        let mut record = file.into_os_string();
        record.push(".used");
        let attempt = Self(Path::new(&record).join(hex::encode(roster_id)));
        match attempt.0.try_exists().in_file(&attempt.0)? {
            true => Err(attempt.repeated()),
            false => Ok(attempt),
        }
    }

    /// Syncs the mark to disk. Of two runs that race, one fails here.
    pub fn record(self) -> Result {
        let directory = files::parent(&self.0);
        fs::create_dir_all(directory)
            .and_then(|()| files::sync_parent(directory))
            .in_file(directory)
            .map_err(|failure| {
                failure
                    .hint("Each attempt is recorded beside the identity, so its directory must be writable.")
            })?;
        match files::create(&self.0, &[], Access::Private) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(self.repeated()),
            created => created.in_file(&self.0),
        }
    }

    fn repeated(&self) -> Failure {
        Failure::usage(format_args!(
            "this identity has already run this roster, as recorded in {}",
            self.0.display()
        ))
        .hint("Each attempt needs a new `start`. Agree on one with the other operators, and all run again.")
    }
}
