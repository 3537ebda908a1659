//! The choices that make a key.

use alloc::format;
use alloc::string::String;

use super::table::{Rules, ShareCheck};
use crate::base::names::Family;
use crate::base::wire::{Reader, Writer};
use crate::{Approvals, Error, Forensics, Protocol, Quorum, Result, Scheme, Variant, limits};

/// The most signers of one ECDSA signature. Each keeps a key for each other, and DKLs23 numbers them in a byte.
const MOST_ECDSA_SIGNERS: usize = 255;

/// A key's name, scheme and settings.
///
/// ```
/// use quorate::{Approvals, KeySpec, Quorum, Scheme};
///
/// let mut votes = KeySpec::new("votes", Scheme::CommonSignature, Quorum::new(3)?);
/// votes.approvals = Approvals::Mac;
/// votes.check(4, 1)?;
/// # Ok::<(), quorate::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct KeySpec {
    /// Up to 64 letters, digits, `-`, `_` and `.`.
    pub name: String,
    /// The scheme. [`KeySpec::new`] chose the defaults below for it, so make a new spec to change it.
    pub scheme: Scheme,
    /// From `t+1`, which secrecy and coins need, to `n-t`.
    ///
    /// Consensus certificates need `n-t` **and `n > 3t`**: only then do any two quorums have an honest
    /// member in common. In a smaller committee, faulty members who sign twice can certify two blocks.
    pub quorum: Quorum,
    /// For common keys. Signed by default, but MACs for hybrid keys, since a validity signature
    /// would fall to a quantum computer.
    pub approvals: Approvals,
    /// For split keys. Proved by default for `split-coin`, and otherwise direct.
    pub forensics: Forensics,
    /// For ECDSA keys: sign 32-byte digests, with a recovery id, instead of messages.
    pub digests: bool,
    /// For shared ECDSA keys, which must choose one. A handover may change it.
    pub protocol: Option<Protocol>,
}

impl KeySpec {
    /// A key with the scheme's default settings.
    pub fn new(name: impl Into<String>, scheme: Scheme, quorum: Quorum) -> Self {
        let row = scheme.row();
        let (approvals, forensics) = (row.default_approvals, row.default_forensics());
        Self { name: name.into(), scheme, quorum, approvals, forensics, digests: false, protocol: None }
    }

    /// Whether a broken enclave's shares are detected, repaired and blamed. That is so for every split
    /// key but one with [`Forensics::None`].
    pub fn has_forensics(&self) -> bool {
        let rules = self.rules();
        rules.variant == Variant::Split && (rules.checks_result || rules.share_check != ShareCheck::None)
    }

    /// How much weight takes part in one result: the quorum, or `2·quorum - 1` under [`Protocol::Djnpo`].
    pub fn signers(&self) -> usize {
        let quorum = self.quorum.count();
        if self.protocol == Some(Protocol::Djnpo) { 2 * quorum - 1 } else { quorum }
    }

    #[doc(hidden)]
    pub fn rules(&self) -> Rules {
        Rules::new(self.scheme, self.approvals, self.forensics)
    }

    /// The length of a signature or a coin. A signature of a digest ends in its recovery id.
    #[doc(hidden)]
    pub fn result_len(&self) -> usize {
        self.scheme.row().result_len + usize::from(self.digests)
    }

    /// Checks that the settings fit the scheme, and a committee of `members` with up to `faults` faulty.
    pub fn check(&self, members: u16, faults: u16) -> Result<()> {
        let Self { name, scheme, quorum, .. } = self;
        let allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        if name.is_empty() || name.len() > limits::NAME || !name.chars().all(allowed) {
            return Err(Error::invalid(
                "key name",
                format!("{name:?} is not 1 to 64 letters, digits, '-', '_' or '.'"),
            ));
        }
        let (least, most) = (faults.saturating_add(1), members.saturating_sub(faults));
        if !(least..=most).contains(&quorum.get()) {
            let problem = format!("key {name} has {quorum}, and needs from t+1 = {least} to n-t = {most}");
            return Err(Error::invalid("quorum", problem));
        }
        if self.approvals == Approvals::Mac && scheme.variant() != Variant::Common {
            return Err(scheme.unsupported("has no approvals; only common keys can choose MACs"));
        }
        let row = scheme.row();
        if !row.forensics.contains(&self.forensics) {
            return Err(scheme.unsupported(match row.forensics {
                [_] => "has no forensics to choose",
                [Forensics::Proved, ..] => {
                    "takes forensics `proved`, or `none` to leave its shares unchecked"
                }
                _ => "takes forensics `direct` or `combinatorial`",
            }));
        }
        if self.digests && !row.takes_digests {
            return Err(scheme.unsupported("cannot sign digests; only ECDSA keys can"));
        }
        match (row.takes_protocol(), self.protocol) {
            (true, None) => Err(scheme.unsupported("needs a protocol: `cggmp`, `dkls` or `djnpo`")),
            (false, Some(_)) => {
                Err(scheme.unsupported("has no protocol to choose; only shared ECDSA keys do"))
            }
            _ if scheme.is_interactive() => self.check_signers(members),
            _ => Ok(()),
        }
    }

    fn check_signers(&self, members: u16) -> Result<()> {
        let (Self { name, quorum, .. }, signers) = (self, self.signers());
        let problem = if quorum.get() < 2 {
            format!("key {name} has 1, and an interactive key needs at least 2")
        } else if signers > members.into() {
            format!(
                "key {name} has {quorum}, so djnpo takes 2·{quorum} - 1 = {signers} signers, and there are {members} \
                 members; lower it, or choose another protocol"
            )
        } else if self.protocol.is_some() && signers > MOST_ECDSA_SIGNERS {
            format!(
                "key {name} would take {signers} signers, and ECDSA's limit is {MOST_ECDSA_SIGNERS}; lower it"
            )
        } else {
            return Ok(());
        };
        Err(Error::invalid("quorum", problem))
    }

    /// Checks that the key can be held by members who weigh more than 1.
    pub(crate) fn check_weighted(&self) -> Result<()> {
        match self.scheme.is_interactive() {
            true => Err(self
                .scheme
                .unsupported("is interactive, and cannot have weights; give it a committee without")),
            false => Ok(()),
        }
    }

    /// Checks that this build can run an interactive key.
    #[doc(hidden)]
    pub fn check_built(&self) -> Result<()> {
        Err(self.scheme.unsupported(match (self.scheme.family(), self.protocol) {
            (Family::Frost, _) if !cfg!(feature = "frost") => "needs the cargo feature `frost`, which this build lacks",
            (_, Some(Protocol::Djnpo)) if !cfg!(feature = "djnpo") => {
                "with the protocol djnpo needs the cargo feature `djnpo`, which this build lacks"
            }
            (_, Some(Protocol::Cggmp)) if !cfg!(feature = "cggmp") => {
                "with the protocol cggmp needs the cargo feature `cggmp`, which this build lacks, as every SGX image does"
            }
            (_, Some(Protocol::Dkls)) if !cfg!(feature = "dkls") => {
                "with the protocol dkls needs the cargo feature `dkls`, which this build lacks, as every SGX image does"
            }
            // A signer's letters of one round must fit one message, and its work grows with each other signer.
            (_, Some(Protocol::Cggmp | Protocol::Dkls)) if self.signers() > 16 => {
                "with the protocol cggmp or dkls takes a quorum of at most 16; lower it, or choose djnpo"
            }
            _ => return Ok(()),
        }))
    }

    #[doc(hidden)]
    pub fn write(&self, out: &mut Writer) {
        let forensics = self.forensics.on_the_wire(self.scheme);
        out.bytes(self.name.as_bytes()).u8(self.scheme.code()).u16(self.quorum.get());
        out.u8(self.approvals.code()).u8(forensics.code()).u8(self.digests.into());
        if self.scheme.row().takes_protocol() {
            out.u8(self.protocol.map_or(0, Protocol::code));
        }
    }

    #[doc(hidden)]
    pub fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let (name, scheme) = (reader.text(limits::NAME)?.into(), Scheme::from_code(reader.u8()?)?);
        Ok(Self {
            name,
            scheme,
            quorum: Quorum::new(reader.u16()?)?,
            approvals: Approvals::from_code(reader.u8()?)?,
            forensics: Forensics::from_code(reader.u8()?)?.on_the_wire(scheme),
            digests: reader.flag()?,
            protocol: scheme.row().takes_protocol().then(|| Protocol::from_code(reader.u8()?)).transpose()?,
        })
    }
}

#[doc(hidden)]
impl Forensics {
    /// How stored files name this setting. The first release knew only the split coin without proofs,
    /// and gave it the code and the name of `Direct`.
    pub fn stored(self, scheme: Scheme) -> Self {
        if self == Self::None { self.on_the_wire(scheme) } else { self }
    }

    /// The setting that a stored file means by this name.
    pub fn from_stored(self, scheme: Scheme) -> Self {
        if self == Self::Direct { self.on_the_wire(scheme) } else { self }
    }

    /// For a split coin, `Direct` and `None` swap their codes. So a spec that wrongly says `Direct` is
    /// still refused once it has been written and read, and never becomes a coin without proofs.
    fn on_the_wire(self, scheme: Scheme) -> Self {
        match (self, scheme.row().forensics.contains(&Self::None)) {
            (Self::Direct, true) => Self::None,
            (Self::None, true) => Self::Direct,
            _ => self,
        }
    }

    /// Whether a key that changes from `old` to this withstands broken enclaves less well.
    pub fn is_weaker_than(self, old: Self) -> bool {
        let strength = |forensics| match forensics {
            Self::None => 0,
            Self::Combinatorial => 1,
            Self::Direct | Self::Proved => 2,
        };
        strength(self) < strength(old)
    }
}

#[doc(hidden)]
impl Approvals {
    /// Whether a key of `scheme` that changes from `old` to this loses a protection. Each scheme's default
    /// is its stronger choice: anyone can check a signature, but only a MAC is as post-quantum as a hybrid key.
    pub fn is_weaker_than(self, old: Self, scheme: Scheme) -> bool {
        self != old && old == scheme.row().default_approvals
    }
}
