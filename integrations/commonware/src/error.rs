//! Why a configuration is refused.

use quorate::MemberId;

/// A configuration that the engine could not run on safely.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A key's quorum is not the engine's.
    #[error(
        "key {key} has quorum {found}, but simplex counts {needed} of {members} seats; \
         give the key that quorum in the roster"
    )]
    Quorum {
        /// The key's name.
        key: String,
        /// Its quorum.
        found: u16,
        /// The engine's.
        needed: u32,
        /// The size of the committee, with the members that set-up left out.
        members: usize,
    },
    /// A member weighs more than 1, so the engine's quorums would not be the keys'.
    #[error("the committee is weighted, but simplex counts heads; hand over to a roster without weights")]
    Weighted,
    /// The adapter does not vote with this scheme.
    #[error(
        "a {0} key cannot vote; choose standard-signature, split-signature, common-signature or \
         common-signature-bls"
    )]
    VoteScheme(quorate::Scheme),
    /// The coin has no proof that a certificate could carry.
    #[error(
        "a {0} key gives no proof for a certificate to carry; choose standard-coin-bls or split-coin-bls"
    )]
    CoinScheme(quorate::Scheme),
    /// The two keys are of different members or epochs.
    #[error("the signature key and the coin key must come from the same member, in the same epoch")]
    MixedKeys,
    /// The shares do not fit the type's votes.
    #[error("these keys need votes of {needed} bytes, and the scheme's type has {found}; raise its WIDTH")]
    Width {
        /// The length of the shares.
        needed: usize,
        /// The scheme's `WIDTH`.
        found: usize,
    },
    /// The namespace does not fit a coin's label.
    #[error("the namespace has {0} bytes, and may have up to 512")]
    Namespace(usize),
    /// The validators are not exactly the committee's members.
    #[error("member {member} {problem}; list each member of the committee once, with its own network key")]
    Validators {
        /// The first member that does not fit.
        member: MemberId,
        /// How it does not.
        problem: &'static str,
    },
    /// Members were left out, and this type of network key cannot be derived from a hash.
    #[error(
        "the seats of left-out members need network keys that nobody holds, and none of this type could be \
         derived; use Ed25519, P-256 or BLS12-381 keys, or hand over to a roster without those members"
    )]
    NoVacantSeat,
    /// An elector was asked of a scheme without a coin.
    #[error("electing by coin needs a coin key; add one with Config::coin, or use the engine's RoundRobin")]
    NoCoin,
}
