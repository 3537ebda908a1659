//! A member's one message for a request: a header that says what it is for, and a body.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::fmt;

use super::SignedCommittee;
use crate::base::sift::Expect;
use crate::base::wire::{Format, Reader, Writer};
use crate::math::ed25519::Signed;
use crate::math::group::G1;
use crate::math::transcript::Transcript;
use crate::schemes::SharePoint;
use crate::{Epoch, Fingerprint, MemberId, Rejection, Result, Scheme, limits};

const FORMAT: Format = Format { what: "share", magic: *b"QRsh", version: 1 };

/// Names a request: its committee, its key and its input. It is the same at every member.
///
/// Keep collectors in a map under [`Request::id`](crate::Request::id), and look each share up by
/// [`Share::request_id`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId(Fingerprint, u8, [u8; 32]);

impl RequestId {
    pub(crate) fn new(committee: Fingerprint, key: u8, input: [u8; 32]) -> Self {
        Self(committee, key, input)
    }
}

impl fmt::Debug for RequestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RequestId({:.8}, key {}, {})", self.0, self.1, hex::encode(self.2))
    }
}

/// All that a share's proof, signature or MAC binds it to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Header {
    /// The committee.
    pub fingerprint: Fingerprint,
    /// The committee's epoch.
    pub epoch: Epoch,
    /// The key's position in the committee.
    pub key: u8,
    /// The key's scheme.
    pub scheme: Scheme,
    /// The author.
    pub member: MemberId,
    /// The digest of the input.
    pub input: [u8; 32],
}

impl Header {
    /// The length of the encoding.
    pub const LEN: usize = Format::LEN + 32 + 8 + 1 + 1 + 2 + 32;

    /// The header of `member`'s share of `input`, under the committee's key at position `key`.
    pub fn new(
        committee: &SignedCommittee,
        key: u8,
        scheme: Scheme,
        member: MemberId,
        input: &[u8; 32],
    ) -> Self {
        Self {
            fingerprint: committee.fingerprint(),
            epoch: committee.body().epoch,
            key,
            scheme,
            member,
            input: *input,
        }
    }

    /// The encoding, format version included.
    pub fn to_bytes(&self) -> [u8; Self::LEN] {
        let mut bytes = [0; Self::LEN];
        bytes[..4].copy_from_slice(&FORMAT.magic);
        bytes[4] = FORMAT.version;
        bytes[5..37].copy_from_slice(self.fingerprint.as_bytes());
        bytes[37..45].copy_from_slice(&self.epoch.get().to_be_bytes());
        bytes[45..47].copy_from_slice(&[self.key, self.scheme.code()]);
        bytes[47..49].copy_from_slice(&self.member.get().to_be_bytes());
        bytes[49..].copy_from_slice(&self.input);
        bytes
    }

    /// The hash of all but the member, which every share of one request has in common.
    pub fn subject(&self) -> Subject {
        let bytes = self.to_bytes();
        Subject(Transcript::new("subject").bytes(&[&bytes[..47], &bytes[49..]].concat()).digest())
    }

    /// Names the part in which this header is not `expected`.
    pub(crate) fn check(&self, expected: &Self) -> Result<(), Rejection> {
        Err(if self.epoch != expected.epoch {
            Rejection::OtherEpoch { found: self.epoch, expected: expected.epoch }
        } else if self.fingerprint != expected.fingerprint {
            Rejection::OtherCommittee
        } else if self.key != expected.key {
            Rejection::OtherKey
        } else if self.scheme != expected.scheme {
            Rejection::OtherScheme
        } else if self.input != expected.input {
            Rejection::OtherInput
        } else {
            return Ok(());
        })
    }
}

/// What all shares of one request are about: the hash of their header without its member.
pub struct Subject([u8; 32]);

impl Subject {
    /// A subject that is no request's. `hash` must have a domain of its own.
    #[cfg(feature = "loose")]
    pub fn other(hash: Transcript) -> Self {
        Self(hash.digest())
    }

    /// What a validity key signs (SplitTEE, sections 3.2 and 3.3): the header, and every point and proof
    /// of the body.
    pub fn vouched(&self, member: MemberId, content: &[u8]) -> Vec<u8> {
        [&self.0, &member.get().to_be_bytes()[..], content].concat()
    }

    /// Whether each body ends in its member's validity signature over the rest.
    ///
    /// Hosts and enclaves both judge signed shares here. A member without a seat has no valid signature.
    pub fn check<'a>(
        &self,
        committee: &SignedCommittee,
        bodies: impl Iterator<Item = (MemberId, &'a [u8])>,
        expect: Expect,
    ) -> Vec<bool> {
        let parts: Vec<_> = bodies
            .map(|(member, body)| {
                let (content, signature) = body.split_last_chunk::<64>()?;
                Some((committee.body().position(member)?, self.vouched(member, content), signature))
            })
            .collect();
        let signed: Vec<_> = parts
            .iter()
            .flatten()
            .map(|(key, message, signature)| Signed { key: *key, message, signature: *signature })
            .collect();
        let mut verdicts = committee.validity_keys().verify_each(&signed, expect).into_iter();
        parts.iter().map(|part| part.is_some() && verdicts.next() == Some(true)).collect()
    }
}

/// A member's contribution to one result, or to one batch of them.
///
/// A share is deterministic, and never holds the input. Parsing checks only its framing: until a
/// [`Request`](crate::Request) or a [`Collector`](crate::Collector) has checked it, all that it
/// says is a claim.
///
/// ```
/// # use quorate::{KeySpec, MemberId, Quorum, Scheme, Sign, testing::Dealer};
/// # let dealer = Dealer::new(7, 1..=3, 1, &[KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2)?)])?;
/// # let member = dealer.member(MemberId::new(1)?)?;
/// let request = member.key::<Sign>("votes")?.request(b"block 7")?;
/// let share = request.share()?;
///
/// assert_eq!(quorate::Share::from_bytes(&share.to_bytes())?, share);
/// assert_eq!(request.share_from_body(member.id(), share.body())?, share);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Share {
    pub(crate) header: Header,
    pub(crate) body: Box<[u8]>,
}

impl Share {
    /// The longest body: a full batch of BLS points, with room for a proof and a tag.
    pub(crate) const BODY_LIMIT: usize = (limits::BATCH + 2) * G1::WIDTH;

    /// What the encoding adds to the body: the header, and the body's length.
    pub(crate) const FRAMING: usize = Header::LEN + 4;

    /// Reads what [`Share::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut reader = FORMAT.reader(bytes)?;
        let share = Self::read(&mut reader)?;
        reader.finish()?;
        Ok(share)
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        let header = Header {
            fingerprint: Fingerprint::from_bytes(*reader.array()?),
            epoch: Epoch::new(reader.u64()?)?,
            key: reader.u8()?,
            scheme: Scheme::from_code(reader.u8()?)?,
            member: reader.member()?,
            input: *reader.array()?,
        };
        Ok(Self { header, body: reader.bytes(Self::BODY_LIMIT)?.into() })
    }

    /// The encoding: 85 bytes, then the [`body`](Self::body).
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut out = Writer::with_capacity(Self::FRAMING + self.body.len());
        out.raw(&self.header.to_bytes()).bytes(&self.body);
        out.finish()
    }

    /// The share without its header, for engines whose messages already say what it is for.
    /// [`Request::share_from_body`](crate::Request::share_from_body) puts the header back.
    pub fn body(&self) -> &[u8] {
        &self.body
    }

    /// The member that it names.
    pub fn member(&self) -> MemberId {
        self.header.member
    }

    /// The request that it names.
    pub fn request_id(&self) -> RequestId {
        RequestId::new(self.header.fingerprint, self.header.key, self.header.input)
    }

    /// The epoch that it names.
    pub fn epoch(&self) -> Epoch {
        self.header.epoch
    }

    /// The committee that it names.
    pub fn fingerprint(&self) -> Fingerprint {
        self.header.fingerprint
    }

    /// The scheme that it names.
    pub fn scheme(&self) -> Scheme {
        self.header.scheme
    }

    #[doc(hidden)]
    pub fn header(&self) -> &Header {
        &self.header
    }
}

impl fmt::Debug for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Header { member, epoch, scheme, .. } = self.header;
        write!(f, "Share({scheme}, member {member}, epoch {epoch})")
    }
}
