//! The calls of set-up and handover, and their replies.

use crate::base::codec::Codec;
use crate::base::message::{Bytes, ToTheEnd};
use crate::base::wire::{Reader, Writer};
use crate::committee::{Body, Endorsements};
use crate::setup::complaint::Complaint;
use crate::setup::deal::DealFlaw;
use crate::setup::secret::Role;
use crate::setup::table::{Dealers, EnclaveKeys, Enclaves};
use crate::{MemberId, Result, message};

/// Defines the enum of calls, with each one's first byte and its fields.
macro_rules! calls {
    ($($(#[$doc:meta])* $variant:ident($fields:ty) = $name:literal,)+) => {
        /// A call of set-up or handover. A new enclave takes all but the last, in this order.
        #[allow(clippy::large_enum_variant, reason = "a call is read once, and not stored")]
        pub enum SetupCall<'a> {
            $($(#[$doc])* $variant($fields),)+
        }

        impl<'a> SetupCall<'a> {
            /// Reads the call that has this first byte.
            pub fn named(name: u8, fields: &mut Reader<'a>) -> Result<Self> {
                match name {
                    $($name => Codec::read(fields).map(Self::$variant),)+
                    _ => Err(fields.invalid("there is no such call")),
                }
            }
        }

        impl<'a> Codec<'a> for SetupCall<'a> {
            fn len(&self) -> usize {
                1 + match self {
                    $(Self::$variant(fields) => Codec::len(fields),)+
                }
            }

            fn write(&self, out: &mut Writer) {
                match self {
                    $(Self::$variant(fields) => Codec::write(fields, out.u8($name)),)+
                }
            }

            fn read(from: &mut Reader<'a>) -> Result<Self> {
                Self::named(from.u8()?, from)
            }
        }
    };
}

calls! {
    /// Make keys for a run. The reply is a [`BeginReply`].
    Begin(Begin<'a>) = 0x40,
    /// Deal to these enclaves. The reply is a [`DealReply`], whose letters are the contribution.
    Deal(Enclaves) = 0x41,
    /// Check another member's deal. The reply is a [`CheckReply`].
    Check(CheckDeal<'a>) = 0x42,
    /// Add up the deals that count. The reply is a [`FixReply`].
    Fix(Dealers) = 0x43,
    /// Take a member's verification keys. The reply is whether their proofs hold.
    Extracted(Offer<'a>) = 0x44,
    /// Take operators' signatures of the outcome. The reply is [`Letters`]: an opening for each member.
    Activate(Endorsements) = 0x45,
    /// Take a member's opening. The reply is whether it held.
    Opened(Offer<'a>) = 0x46,
    /// Seal the keys, and forget the run. The reply is a [`FinishReply`].
    Finish(Nothing) = 0x47,
    /// For an enclave that has opened the old epoch: reshare its keys. The reply is a [`DealReply`], whose
    /// letters are the common keys.
    Release(Release<'a>) = 0x48,
}

/// A message to each of a list of members, by rising id.
pub type Letters<'a> = ToTheEnd<Bytes<'a>>;

/// The fields of a call that has none.
pub type Nothing = [u8; 0];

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
        /// The dealer's letter to this enclave.
        pub letter: Bytes<'a>,
    }
}

message! {
    /// What an enclave makes of a deal that passes the public check.
    #[derive(Default)]
    pub struct Checked {
        /// Whether the dealer's letter was the one committed to.
        pub held: bool,
        /// Present if this enclave's shares are wrong.
        pub complaint: Option<Complaint>,
    }
}

/// A flaw's code; or 0, and what the enclave found.
pub struct CheckReply(pub Result<Checked, DealFlaw>);

impl Codec<'_> for CheckReply {
    fn len(&self) -> usize {
        1 + self.0.as_ref().map_or(0, Checked::len)
    }

    fn write(&self, out: &mut Writer) {
        match &self.0 {
            Ok(checked) => checked.write(out.u8(0)),
            Err(flaw) => _ = out.u8(flaw.code()),
        }
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        Ok(Self(match from.u8()? {
            0 => Ok(Checked::read(from)?),
            code => Err(DealFlaw::from_code(code)?),
        }))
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
    /// Another member's message, for the enclave to judge.
    pub struct Offer<'a> {
        /// Its author.
        pub from: MemberId,
        /// The message.
        pub message: Bytes<'a>,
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
    pub struct Release<'a> {
        /// The new roster, encoded.
        pub roster: Bytes<'a>,
        /// The new members' enclaves.
        pub enclaves: Enclaves,
        /// Old operators' signatures of both.
        pub signatures: Endorsements,
    }
}
