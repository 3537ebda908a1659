//! What an operator signs in a run over a log: an entry for the chain, or a letter to one member.

use std::sync::Arc;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::message::Bytes;
use quorate_common::internal::base::wire::{Format, Reader, Writer};
use quorate_common::internal::committee::Body;
use quorate_common::internal::math::ed25519::VerifyingKey;
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::setup::Plan;
use quorate_common::{Fingerprint, MemberId, Result, message};

use crate::setup::steps::limits::value_limit;
use crate::setup::{Identity, Step};

const FORMAT: Format = Format { what: "entry of a run", magic: *b"QRle", version: 1 };

/// What an envelope adds to its content.
pub const OVERHEAD: usize = Format::LEN + 32 + 1 + 2 + 3 + 4 + 64;

/// What an entry is for. The first six are the run's phases, in order. A letter has the kind of the
/// phase that it is sent in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Announce = 1,
    Authorize,
    Deal,
    Report,
    Certify,
    Endorse,
    /// After a success, an old operator's signature of the succession.
    Succeed,
}

impl Kind {
    pub const ALL: [Self; 7] = [
        Self::Announce,
        Self::Authorize,
        Self::Deal,
        Self::Report,
        Self::Certify,
        Self::Endorse,
        Self::Succeed,
    ];

    pub fn step(self) -> Step {
        match self {
            Self::Announce => Step::Enclaves,
            Self::Authorize => Step::Authorize,
            Self::Deal => Step::Deal,
            Self::Report => Step::Complain,
            Self::Certify => Step::Certify,
            Self::Endorse | Self::Succeed => Step::Publish,
        }
    }

    /// The most bytes of content in `member`'s entry of this kind.
    pub fn limit(self, plan: &Plan, member: MemberId) -> usize {
        match self {
            Self::Certify => 4 + value_limit(plan, Step::Extract, member) + 64,
            Self::Endorse => 32 + 1 + value_limit(plan, Step::Publish, member),
            Self::Succeed => 64,
            _ => value_limit(plan, self.step(), member),
        }
    }

    /// Whether `member` has an entry of this kind to post.
    pub fn is_posted_by(self, plan: &Plan, member: MemberId) -> bool {
        let (new, old) =
            (plan.roster.operator(member).is_some(), plan.old_seats().any(|seat| seat.id == member));
        match self {
            Self::Announce | Self::Report | Self::Certify | Self::Endorse => new,
            Self::Authorize | Self::Succeed => old,
            Self::Deal => new || old,
        }
    }
}

impl Codec<'_> for Kind {
    fn len(&self) -> usize {
        1
    }

    fn write(&self, out: &mut Writer) {
        out.u8(*self as u8);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let code = from.u8()?;
        Self::ALL
            .into_iter()
            .find(|kind| *kind as u8 == code)
            .ok_or_else(|| from.invalid("its kind is unknown"))
    }
}

message! {
    /// An entry or a letter, without its signature.
    pub struct Envelope<'a> {
        pub roster: [u8; 32],
        pub kind: Kind,
        pub from: MemberId,
        /// The recipient of a letter. An entry has none.
        pub to: Option<MemberId>,
        pub content: Bytes<'a>,
    }
}

fn statement(unsigned: &[u8]) -> [u8; 64] {
    Transcript::new("log entry").bytes(unsigned).wide()
}

impl<'a> Envelope<'a> {
    pub fn sign(&self, identity: &Identity) -> Arc<[u8]> {
        let mut out = FORMAT.writer(self.len() + 64);
        self.write(&mut out);
        out.raw(&identity.sign(&statement(out.as_bytes())));
        out.finish().into()
    }

    /// Reads what [`Envelope::sign`] made, without checking the signature.
    pub fn peek(signed: &'a [u8]) -> Result<Self> {
        let (envelope, _signature) =
            <(Self, [u8; 64])>::from_bytes(FORMAT.what, FORMAT.reader(signed)?.rest())?;
        Ok(envelope)
    }
}

/// Whether `operator` made the signature that ends `signed`.
pub fn is_signed_by(signed: &[u8], operator: &VerifyingKey) -> bool {
    signed
        .split_last_chunk::<64>()
        .is_some_and(|(unsigned, signature)| operator.verify(&statement(unsigned), signature))
}

message! {
    /// The content of a [`Kind::Certify`] entry.
    pub struct Certification<'a> {
        /// The member's verification keys, with their proofs.
        pub keys: Bytes<'a>,
        /// Its operator's signature of the outcome.
        pub signature: [u8; 64],
    }
}

message! {
    /// The content of a [`Kind::Endorse`] entry.
    pub struct Endorsement {
        pub fingerprint: Fingerprint,
        /// The operator's signature of that, as the committee file holds it.
        pub signature: [u8; 64],
        /// The committee, from those who [must bring it](brings_body).
        pub body: Option<Body>,
    }
}

/// Whether `member`'s endorsement counts only with the committee's body. Any `n - absent` endorsers include
/// one of the roster's first `absent + 1` units, so every node learns the committee without all sending it.
pub fn brings_body(plan: &Plan, member: MemberId) -> bool {
    let earlier = plan.roster.members().iter().map(|member| member.id).take_while(|&id| id < member);
    !plan.count(earlier, usize::from(plan.roster.absent()) + 1).is_reached()
}
