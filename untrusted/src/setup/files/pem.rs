//! An identity as a file: PKCS#8 in PEM, encrypted or not, as OpenSSL reads and writes it.

use std::fmt;
use std::path::{Path, PathBuf};

use ed25519_dalek::pkcs8::{EncodePrivateKey, KeypairBytes};
use pkcs8::der::pem::PemLabel;
use pkcs8::pkcs5::pbes2::{self, Kdf};
use pkcs8::pkcs5::{EncryptionScheme, scrypt};
use pkcs8::{DecodePrivateKey, EncryptedPrivateKeyInfoRef, LineEnding, PrivateKeyInfoRef, SecretDocument};
use quorate_common::{Error, Result};
use zeroize::Zeroizing;

use super::{lines_of, spelling};
use crate::Passphrase;
use crate::file;
use crate::setup::Identity;
use crate::setup::record::Record;

/// Starts the line above an encrypted key that says whose it is. RFC 7468 allows text there.
const PUBLIC_KEY: &str = "Public key: ";

/// OpenSSL gives scrypt at most 32 MiB, so this takes 16 MiB, and makes up for that with 8 passes.
const SCRYPT: (u8, u32, u32) = (14, 8, 8);

/// The file of `quorate identity new` or `openssl genpkey -algorithm ed25519`, read and not yet opened.
pub struct IdentityFile {
    document: SecretDocument,
    encrypted: bool,
    public_key: Option<[u8; 32]>,
    path: Option<PathBuf>,
}

fn invalid(problem: impl Into<String>) -> Error {
    Error::invalid("identity", problem)
}

fn damaged<E>(_: E) -> Error {
    invalid("this private key is damaged, or is not an Ed25519 key")
}

fn key_of(der: &[u8]) -> Result<Identity> {
    let pair = KeypairBytes::from_pkcs8_der(der).map_err(damaged)?;
    let identity = Identity::from_seed(&pair.secret_key);
    match &pair.public_key {
        Some(public) if public.0 != identity.public_key() => Err(damaged(())),
        _ => Ok(identity),
    }
}

impl IdentityFile {
    /// The most bytes in the file.
    pub const LIMIT: usize = 64 << 10;

    /// Takes the first private key in `bytes`, however its lines are ended or indented. `path` is where
    /// they came from, if that is a file: the record of used rosters lies beside it.
    pub fn parse(bytes: &[u8], path: Option<&Path>) -> Result<Self> {
        quorate_common::limits::check("bytes in an identity", bytes.len(), Self::LIMIT)?;
        let text = lines_of(bytes);
        let lines: Vec<&str> = text.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let boundary = |word: &str| {
            lines.iter().position(|line| line.starts_with(word) && line.ends_with(" PRIVATE KEY-----"))
        };
        let block =
            boundary("-----BEGIN").zip(boundary("-----END")).and_then(|(from, to)| lines.get(from..=to));
        let wrong =
            |found| invalid(format!("it must be an Ed25519 private key in PKCS#8 PEM, and this is {found}"));
        let is_whole_key = |line: &&str| line.matches("PRIVATE KEY-----").count() > 1;
        let block = match block {
            Some([first, ..]) if first.contains("OPENSSH") => return Err(wrong("an OpenSSH key")),
            Some([_, _, ..]) => Zeroizing::new(block.unwrap_or_default().join("\n")),
            _ if lines.iter().any(is_whole_key) => return Err(wrong("one whose line ends are lost")),
            _ if text.contains("PUBLIC KEY-----") => return Err(wrong("a public key")),
            _ => return Err(wrong("something else, or cut short")),
        };
        let (label, document) = SecretDocument::from_pem(&block).map_err(damaged)?;
        let encrypted = label == EncryptedPrivateKeyInfoRef::PEM_LABEL;
        let public_key = if encrypted {
            lines.iter().find_map(|line| spelling::hex(line.strip_prefix(PUBLIC_KEY)?).ok())
        } else {
            Some(key_of(document.as_bytes())?.public_key())
        };
        Ok(Self { document, encrypted, public_key, path: path.map(Into::into) })
    }

    /// Whether it needs a passphrase.
    pub fn is_encrypted(&self) -> bool {
        self.encrypted
    }

    /// Its public key. For an encrypted file that is only what the file claims, if it does;
    /// [`open`](Self::open) checks the claim.
    pub fn public_key(&self) -> Option<[u8; 32]> {
        self.public_key
    }

    /// The identity, with its record of used rosters: see [`Identity::read`]. A file that is not
    /// encrypted opens with any passphrase, or none.
    pub fn open(&self, passphrase: Option<&Passphrase>) -> Result<Identity> {
        let mut identity = match (self.encrypted, passphrase) {
            (false, _) => key_of(self.document.as_bytes())?,
            (true, None) => return Err(invalid("it is encrypted, and no passphrase was given")),
            (true, Some(passphrase)) => key_of(self.decrypt(passphrase)?.as_bytes())?,
        };
        if self.public_key.is_some_and(|claimed| claimed != identity.public_key()) {
            return Err(invalid(
                "the public key in its first line is not this private key's; remove that line",
            ));
        }
        identity.record = Record::of(&identity.public_key(), self.path.as_deref());
        Ok(identity)
    }

    fn decrypt(&self, passphrase: &Passphrase) -> Result<SecretDocument> {
        let unknown =
            || invalid("it is damaged, or is not encrypted with AES under scrypt or PBKDF2 with SHA-2");
        let info = EncryptedPrivateKeyInfoRef::try_from(self.document.as_bytes()).map_err(|_| unknown())?;
        // The file says how much work its passphrase takes. These allow 256 MiB, and some seconds.
        let affordable = match &info.encryption_algorithm {
            EncryptionScheme::Pbes2(pbes2::Parameters { kdf: Kdf::Scrypt(cost), .. }) => {
                let blocks = u128::from(cost.cost_parameter) * u128::from(cost.block_size);
                let is_sane = cost.cost_parameter > 1 && cost.block_size <= 64 && cost.parallelization <= 64;
                is_sane && blocks <= 1 << 21 && blocks * u128::from(cost.parallelization) <= 1 << 24
            }
            EncryptionScheme::Pbes2(pbes2::Parameters { kdf: Kdf::Pbkdf2(cost), .. }) => {
                cost.iteration_count <= 10_000_000
            }
            _ => return Err(unknown()),
        };
        if !affordable {
            return Err(invalid("its passphrase would take too much memory or time to try"));
        }
        info.decrypt(passphrase.as_bytes()).map_err(|error| match error {
            pkcs8::Error::EncryptedPrivateKey(pkcs8::pkcs5::Error::UnsupportedAlgorithm { .. }) => unknown(),
            _ => invalid("the passphrase is wrong, or the file is damaged"),
        })
    }
}

impl fmt::Debug for IdentityFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IdentityFile").field("encrypted", &self.encrypted).finish_non_exhaustive()
    }
}

impl Identity {
    /// Reads an identity file, which may be a pipe.
    ///
    /// Each roster that the identity signs for is recorded on disk first, and never run again. The
    /// record is the directory `FILE.used`. Where that cannot be written, it is in
    /// `$XDG_STATE_HOME/quorate` (by default `~/.local/state/quorate`), or else in `/var/tmp`.
    /// [`with_record`](Self::with_record) chooses another place.
    ///
    /// # Errors
    ///
    /// If the file holds no Ed25519 private key, or is encrypted and `passphrase` does not open it.
    pub fn read(path: impl AsRef<Path>, passphrase: Option<&Passphrase>) -> Result<Self> {
        let path = path.as_ref();
        let bytes =
            Zeroizing::new(file::read(path, "an identity", IdentityFile::LIMIT).map_err(file::at(path))?);
        let opened = IdentityFile::parse(&bytes, Some(path)).and_then(|file| file.open(passphrase));
        opened.map_err(|error| error.in_file(path.display()))
    }

    /// What an identity file holds. A passphrase encrypts the key, with scrypt and AES-256.
    pub fn to_pem(&self, passphrase: Option<&Passphrase>) -> Result<Zeroizing<String>> {
        let der = self.to_pkcs8()?;
        let Some(passphrase) = passphrase else {
            let plain = SecretDocument::try_from(der.as_slice()).map_err(unwritable)?;
            return plain.to_pem(PrivateKeyInfoRef::PEM_LABEL, LineEnding::LF).map_err(unwritable);
        };
        let mut random = [[0; 16]; 2];
        getrandom::fill(random.as_flattened_mut()).map_err(unwritable)?;
        let ([salt, iv], (log_n, r, p)) = (random, SCRYPT);
        let cost = scrypt::Params::new(log_n, r, p).map_err(unwritable)?;
        let parameters = pbes2::Parameters::generate_scrypt_aes256cbc(cost, &salt, iv).map_err(unwritable)?;
        let plain = PrivateKeyInfoRef::try_from(der.as_slice()).map_err(unwritable)?;
        let encrypted = plain.encrypt_with_params(parameters, passphrase.as_bytes()).map_err(unwritable)?;
        let pem =
            encrypted.to_pem(EncryptedPrivateKeyInfoRef::PEM_LABEL, LineEnding::LF).map_err(unwritable)?;
        Ok(format!("{PUBLIC_KEY}{}\n{}", hex::encode(self.public_key()), *pem).into())
    }

    /// The private key as PKCS#8 DER, which TLS libraries take.
    pub fn to_pkcs8(&self) -> Result<Zeroizing<Vec<u8>>> {
        // Version 1, without the public key: OpenSSL 3.0 reads no other.
        let pair = KeypairBytes { secret_key: *self.key.seed, public_key: None };
        Ok(pair.to_pkcs8_der().map_err(unwritable)?.to_bytes())
    }
}

fn unwritable(error: impl fmt::Display) -> Error {
    Error::Backend(format!("the identity could not be encoded: {error}"))
}
