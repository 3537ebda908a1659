//! The calls of set-up and handover, and their replies.

use alloc::collections::BTreeSet;

use crate::base::codec::Codec;
use crate::base::message::{Bytes, Nothing, ToTheEnd, tagged};
use crate::base::wire::{Reader, Writer, coded};
use crate::committee::{Body, Endorsements};
use crate::setup::complaint::Complaint;
use crate::setup::deal::DealFlaw;
use crate::setup::release::ReleaseOrder;
use crate::setup::secret::Role;
use crate::setup::table::{Dealers, EnclaveKeys, Enclaves};
use crate::{MemberId, Result, message};

tagged! {
    /// A call of set-up or handover. A new enclave takes `Begin` to `Finish` in this order, except that
    /// `Receive` has no fixed place. `Release` is for an old enclave.
    pub enum SetupCall<'a>, "call" {
        /// Make keys for a run. The reply is a [`BeginReply`].
        Begin(Begin<'a>) = 0x40,
        /// Deal to these enclaves. The reply is a [`DealReply`], whose letters are the contribution.
        Deal(Enclaves) = 0x41,
        /// Check another member's deal. The reply is a [`CheckReply`].
        Check(CheckDeal<'a>) = 0x42,
        /// Add up the deals that count. The reply is a [`FixReply`].
        Fix(Dealers) = 0x43,
        /// Take a member's verification keys. The reply is whether their proofs hold.
        Extracted(Extracted<'a>) = 0x44,
        /// Take operators' signatures of the outcome. The reply is [`Letters`], with the contributions that count.
        Activate(Activate) = 0x45,
        /// Take a letter, at any time after `Deal`. The reply is the enclave's [`Holdings`].
        Receive(Receive<'a>) = 0x46,
        /// Seal the keys, and forget the run. The reply is a [`FinishReply`].
        Finish(Nothing) = 0x47,
        /// For an enclave that has opened the old epoch: reshare its keys. The reply is a [`DealReply`], whose
        /// letters are the common keys. The first release's image had another call for this, at 0x48.
        Release(Release) = 0x49,
    }
}

/// A message to each of a list of members, by rising id.
pub type Letters<'a> = ToTheEnd<Bytes<'a>>;

message! {
    /// The fields of [`SetupCall::Begin`].
    pub struct Begin<'a> {
        /// Whose enclave this is to be.
        pub member: MemberId,
        /// The encoded roster.
        pub roster: Bytes<'a>,
        /// In a handover, the old committee. The roster names its hash, so it needs no signatures.
        pub old: Option<Body>,
        /// The quoting enclave that the report is for.
        pub target: Bytes<'a>,
        /// To resume a run over a log, the seed that its first `Begin` sealed.
        pub seed: Option<Bytes<'a>>,
    }
}

message! {
    /// A new enclave's keys.
    pub struct BeginReply<'a> {
        /// The keys.
        pub keys: EnclaveKeys,
        /// The validity key's signature of their [binding](EnclaveKeys::binding).
        pub signature: [u8; 64],
        /// The platform's report of that binding.
        pub report: Bytes<'a>,
        /// For a run over a log, the seed of the keys, sealed.
        pub seed: Option<Bytes<'a>>,
    }
}

message! {
    /// A deal or a resharing.
    pub struct DealReply<'a> {
        /// What is published.
        pub deal: Bytes<'a>,
        /// What goes to each enclave of the table.
        pub letters: Letters<'a>,
    }
}

message! {
    /// The fields of [`SetupCall::Check`].
    pub struct CheckDeal<'a> {
        /// Whether it is a fresh deal or a resharing.
        pub role: Role,
        /// Who dealt it.
        pub dealer: MemberId,
        /// The deal.
        pub deal: Bytes<'a>,
    }
}

/// What an enclave makes of a deal.
#[allow(clippy::large_enum_variant, reason = "a reply is read once, and not stored")]
pub enum CheckReply {
    /// It passes the public check, and this enclave's shares fit.
    Good,
    /// It passes the public check, but this enclave's shares are wrong.
    WrongShare(Complaint),
    /// It fails the public check.
    Flawed(DealFlaw),
}

impl Codec<'_> for CheckReply {
    fn len(&self) -> usize {
        1 + match self {
            Self::Good => 0,
            Self::WrongShare(complaint) => complaint.len(),
            Self::Flawed(_) => 1,
        }
    }

    fn write(&self, out: &mut Writer) {
        match self {
            Self::Good => _ = out.u8(0),
            Self::WrongShare(complaint) => complaint.write(out.u8(1)),
            Self::Flawed(flaw) => _ = out.u8(2).u8(flaw.code()),
        }
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        match from.u8()? {
            0 => Ok(Self::Good),
            1 => Complaint::read(from).map(Self::WrongShare),
            2 => DealFlaw::from_code(from.u8()?).map(Self::Flawed),
            _ => Err(from.invalid("it is no verdict on a deal")),
        }
    }
}

message! {
    /// The sum of the deals.
    pub struct FixReply<'a> {
        /// The hash of the deals that count.
        pub deals: [u8; 32],
        /// This member's verification keys, with their proofs.
        pub keys: Bytes<'a>,
    }
}

message! {
    /// The fields of [`SetupCall::Extracted`].
    pub struct Extracted<'a> {
        /// Whose keys they are.
        pub from: MemberId,
        /// What its enclave gave in its [`FixReply`].
        pub keys: Bytes<'a>,
    }
}

message! {
    /// The fields of [`SetupCall::Activate`].
    pub struct Activate {
        /// Operators' signatures of the outcome.
        pub signatures: Endorsements,
        /// The members to forward the contributions to.
        pub lacking: BTreeSet<MemberId>,
    }
}

coded! {
    /// What a letter to a transfer key holds. One kind never opens as another.
    TransferKind, "kind of letter" {
        /// The sender's contribution to the common keys.
        Contribution = 0, "contribution";
        /// The seeds of the common keys that a handover carries.
        Seeds = 1, "seeds";
        /// The contributions that count, as far as the sender holds them.
        Forwarded = 2, "forwarded";
    }
}

impl Codec<'_> for TransferKind {
    fn len(&self) -> usize {
        1
    }

    fn write(&self, out: &mut Writer) {
        out.u8(self.code());
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Self::from_code(from.u8()?)
    }
}

message! {
    /// The fields of [`SetupCall::Receive`].
    pub struct Receive<'a> {
        /// What the letter should hold.
        pub kind: TransferKind,
        /// Who sent it.
        pub from: MemberId,
        /// The letter.
        pub letter: Bytes<'a>,
    }
}

message! {
    /// What an enclave has received, and found to be what was committed to.
    #[derive(Clone, Debug, Default, PartialEq, Eq)]
    pub struct Holdings {
        /// The dealers whose contributions it holds.
        pub contributions: BTreeSet<MemberId>,
        /// Whether it holds the carried common keys.
        pub seeds: bool,
    }
}

message! {
    /// The end of a run.
    pub struct FinishReply<'a> {
        /// The member's keys, sealed to the body's fingerprint.
        pub sealed: Bytes<'a>,
        /// The new committee.
        pub body: Body,
    }
}

message! {
    /// The fields of [`SetupCall::Release`].
    pub struct Release {
        /// What to release, and to whom.
        pub order: ReleaseOrder,
        /// Old operators' signatures of that.
        pub signatures: Endorsements,
    }
}
