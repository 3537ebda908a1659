//! Shares, ciphertexts and committees that no honest party would make.

use std::sync::Arc;

use quorate::testing::Dealer;
use quorate::{Committee, EnclaveKind, Flaw, MemberId, Result, Share, Variant};
use quorate_common::internal::committee::Body;
use quorate_common::internal::committee::share::Header;
use quorate_common::internal::math::ed25519::SigningKey;
use quorate_common::internal::math::group::{Field, G1, G2, Ristretto, Scalar};
use quorate_common::internal::math::lagrange::coefficients;
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::schemes::input::Input;
use quorate_common::internal::schemes::{Bases, Public, SharePoint, tdh2};
use quorate_edl::envelope;

use super::{Case, Item, LABEL, encode};

/// A share with any header and body.
pub fn assemble(header: &Header, body: &[u8]) -> Share {
    let len = u32::try_from(body.len()).unwrap().to_be_bytes();
    Share::from_bytes(&[&header.to_bytes(), &len[..], body].concat()).unwrap()
}

pub fn edit(share: &Share, change: impl FnOnce(&mut Vec<u8>)) -> Share {
    let mut body = share.body().to_vec();
    change(&mut body);
    assemble(share.header(), &body)
}

/// The same body in another member's name.
pub fn rename(share: &Share, member: MemberId) -> Share {
    assemble(&Header { member, ..*share.header() }, share.body())
}

/// Adds `amount` to the ristretto255 scalar that `bytes` begin with.
pub fn add_to_scalar(bytes: &mut [u8], amount: Scalar) {
    let bytes = bytes.first_chunk_mut().unwrap();
    *bytes = (Scalar::decode(bytes).unwrap() + amount).encode();
}

/// Adds the group's order to the scalar that `bytes` begin with: another spelling of the same value.
pub fn add_order(bytes: &mut [u8]) {
    let mut carry = 1;
    for (byte, order_less_one) in bytes.iter_mut().zip((-Scalar::ONE).encode()) {
        [*byte, carry] = (u16::from(*byte) + u16::from(order_less_one) + u16::from(carry)).to_le_bytes();
    }
}

/// A point of the BLS12-381 curve whose order divides the cofactor: `r·(4, √68)`. Pairings cannot
/// see it, so only a subgroup check notices it.
pub fn torsion() -> G1 {
    let x =
        "0ccd40884cb1834492efbd0149a414535890f30477f9535103082ff438ca13d7f7e36e2f1d15dd8ca30397f12170831a";
    let y =
        "157112d2c2dfffc1f042dd01e9cc104f0609ada5f5fb621f5eb44c9b1b3174267681bbdea41aacc3af76740445774b94";
    let point = G1::from_uncompressed(&hex::decode([x, y].concat()).unwrap()).unwrap();
    assert!(!point.in_subgroup());
    point
}

/// The same on the twist: `r` times a point with `x = 2`.
pub fn twist_torsion() -> G2 {
    let coordinates = [
        "0e35f87bd26f0218f1928af3bf7c223b73482e509ae40ca19d3128233c763810135c6cde0296930a95ad34a74ce3b6be",
        "0d3925372c636a26a79c89a525225cfbb6c94743eff9bf0898698c82a693c42590ce206cdc937dec55e0cd57aade3602",
        "066132d2968c2d3868d3eebf3d93e6269478c0b2b4c42ca578aff4091c5d0d43ab0e14310cbf0d545d19915b4c743014",
        "1271b4815df332be41bdc06793e3a6d5684ff41f584f7f2a382c5080b2ee410ac49eeecfed2dd94131eb235523f80cc7",
    ];
    let point = G2::from_uncompressed(&hex::decode(coordinates.concat()).unwrap()).unwrap();
    assert!(!point.in_subgroup());
    point
}

pub fn add_to_point<P: SharePoint>(share: &Share, slot: usize, amount: P) -> Share {
    edit(share, |body| {
        let bytes = &mut body[slot * P::WIDTH..][..P::WIDTH];
        bytes.copy_from_slice((P::read_or_identity(bytes).unwrap() + amount).write().as_ref());
    })
}

fn steer<P: SharePoint>(share: &Share, slot: usize, by: i32, quorum: &[MemberId]) -> Share {
    let size = P::Scalar::from_u128(by.unsigned_abs().into());
    let lambda =
        coefficients::<P::Scalar>(quorum)[quorum.iter().position(|&id| id == share.member()).unwrap()];
    add_to_point(share, slot, P::mul_base(&(lambda.inverse() * if by < 0 { -size } else { size })))
}

impl Case {
    /// Changes one point so that `quorum`'s combination moves by `by·G`. Nothing is signed anew.
    pub fn steer(&self, share: &Share, slot: usize, by: i32, quorum: &[MemberId]) -> Share {
        if self.is_g2() {
            steer::<G2>(share, slot, by, quorum)
        } else if self.is_bls() {
            steer::<G1>(share, slot, by, quorum)
        } else {
            steer::<Ristretto>(share, slot, by, quorum)
        }
    }

    /// Moves one point of a BLS share out of its subgroup.
    pub fn add_torsion(&self, share: &Share, slot: usize) -> Share {
        if self.is_g2() {
            add_to_point(share, slot, twist_torsion())
        } else {
            add_to_point(share, slot, torsion())
        }
    }

    /// Moves one point by `by·G`.
    pub fn shift(&self, share: &Share, slot: usize, by: i32) -> Share {
        self.steer(share, slot, by, &[share.member()])
    }

    /// `share` with its proof made anew over whatever points it has, as its author can.
    pub fn reprove(&self, share: &Share, input: &[Item]) -> Share {
        if self.spec.rules().proof_len() == 0 {
            return share.clone();
        }
        let (body, index) = (self.committee().body(), usize::from(self.index()));
        let (record, voter) = (&body.keys[index], body.voters().get(share.member()).unwrap());
        let input = Input::parse(&self.spec, &encode(self.batch, input)).unwrap();
        let bases = match Public::parse(self.spec.scheme, false, &record.public).unwrap() {
            Public::Tdh2(key) => Bases::new(&*key, &input),
            Public::Prf(key) => Bases::new(&*key, &input),
            _ => panic!("no other share has a proof"),
        };
        let secrets =
            &self.dealer.secrets(share.member()).unwrap().keys[body.secrets_of(index, voter).unwrap()];
        let secrets: Vec<_> = secrets.iter().map(|secret| Scalar::decode(secret).unwrap()).collect();
        let (header, keys) = (share.header().to_bytes(), record.verification_keys(voter).unwrap());
        edit(share, |body| {
            let (points, rest) = body.split_at_mut(secrets.len() * bases.bytes.len());
            rest[..96].copy_from_slice(&Ristretto::prove(&header, &secrets, keys, &bases, points));
        })
    }

    /// What a broken enclave can add to any share of a split key: a valid signature.
    pub fn vouch(&self, share: &Share) -> Share {
        if !self.is(Variant::Split) {
            return share.clone();
        }
        edit(share, |body| self.dealer.vouch(share.header(), body).unwrap())
    }

    /// What anyone can make of a share: one that is well formed, wrong and not vouched for.
    pub fn forge(&self, share: &Share) -> Share {
        self.dealer.forge(share).unwrap()
    }

    /// A broken enclave's share: wrong, and validly signed if the key is split.
    pub fn wrong(&self, share: &Share) -> Share {
        self.vouch(&self.forge(share))
    }

    /// The parts of a sound TDH2 ciphertext, for its sender to spoil.
    pub fn sender(&self, number: u8) -> Sender {
        let raw = self.encryption_key().raw().to_vec();
        let Ok(Public::Tdh2(key)) = Public::parse(self.spec.scheme, false, &raw) else { panic!("not TDH2") };
        let seed = [number; 32];
        let r = Transcript::new("tdh2 exponent").bytes(&seed).bytes(&raw).bytes(LABEL).scalar();
        let sound = key.encrypt(&seed, LABEL, Sender::PLAINTEXT).unwrap();
        let shared = Ristretto::read(&raw).unwrap() * r;
        let sender = Sender { key, seed, r, shared, body: sound[BODY..].into() };
        assert_eq!(sender.sound().data, sound, "these tests no longer build ciphertexts as the library does");
        sender
    }
}

// Where the fields of a ciphertext with `LABEL` begin. In HPKE the first point is `enc`.
pub const POINTS: usize = 5 + 4 + LABEL.len();
pub const RESPONSE: usize = POINTS + 4 * 32;
pub const MASKED: usize = RESPONSE + 32;
pub const BODY: usize = MASKED + 32 + 4;

/// A hostile client of a TDH2 key.
pub struct Sender {
    key: Arc<tdh2::Key>,
    pub seed: [u8; 32],
    pub r: Scalar,
    /// `W = r·pk`.
    pub shared: Ristretto,
    body: Vec<u8>,
}

impl Sender {
    pub const PLAINTEXT: &[u8] = b"what the sender wrote";

    /// A ciphertext with a valid proof, whose seed is masked with `shared`.
    fn proved(&self, r: &Scalar, shared: Ristretto, body: &[u8], flaw: Option<Flaw>) -> Item {
        let pad = Transcript::new("tdh2 mask").point(&shared).point(&Ristretto::mul_base(r)).digest();
        let masked = std::array::from_fn(|i| pad[i] ^ self.seed[i]);
        let data = self.key.assemble(r, LABEL, &masked, body);
        Item { label: LABEL.into(), data, truth: Some(flaw.map_or(Ok(Self::PLAINTEXT.into()), Err)) }
    }

    pub fn sound(&self) -> Item {
        self.proved(&self.r, self.shared, &self.body, None)
    }

    /// Its seed is masked with `W + G`, so it opens if a broken enclave steers the quorum by one.
    pub fn wrong_mask(&self) -> Item {
        self.proved(&self.r, self.shared + Ristretto::mul_base(&Scalar::ONE), &self.body, Some(Flaw::Seed))
    }

    /// Its seed is masked with the true `W`, of an `r` that the seed does not give.
    pub fn foreign_exponent(&self) -> Item {
        self.proved(&(self.r + self.r), self.shared + self.shared, &self.body, Some(Flaw::Seed))
    }

    /// Its seed is masked with the `W` that the seed gives, but `u` is another point.
    pub fn foreign_base(&self) -> Item {
        self.proved(&(self.r + self.r), self.shared, &self.body, Some(Flaw::Seed))
    }

    pub fn wrong_body(&self) -> Item {
        self.proved(&self.r, self.shared, &self.body[1..], Some(Flaw::Body))
    }

    pub fn zero_exponent(&self) -> Item {
        self.proved(&Scalar::ZERO, Ristretto::default(), &self.body, Some(Flaw::Encoding))
    }

    pub fn bad_proof(&self) -> Item {
        self.sound().spoiled(Flaw::Proof, |data| add_to_scalar(&mut data[RESPONSE..], Scalar::ONE))
    }
}

impl Item {
    /// This ciphertext after a change that must give it `flaw`.
    pub fn spoiled(mut self, flaw: Flaw, change: impl FnOnce(&mut Vec<u8>)) -> Self {
        change(&mut self.data);
        Self { truth: Some(Err(flaw)), ..self }
    }
}

/// Gives `body` operators whose keys these tests know, and all their signatures.
pub fn endorse(mut body: Body) -> (Body, Vec<(MemberId, [u8; 64])>) {
    let operator =
        |id: MemberId| SigningKey::from_seed(&Transcript::new("test").number(id.get().into()).digest());
    body.members.iter_mut().for_each(|seat| seat.operator = operator(seat.id).public());
    let message = Body::endorsement(&body.fingerprint());
    let signatures = body.members.iter().map(|seat| (seat.id, operator(seat.id).sign(&message))).collect();
    (body, signatures)
}

/// `dealer`'s committee after `change`, properly signed.
pub fn amend(dealer: &Dealer, change: impl FnOnce(&mut Body)) -> Result<Committee> {
    let mut body = dealer.committee().body().clone();
    change(&mut body);
    let (body, signatures) = endorse(body);
    Committee::new(body, signatures)
}

/// Changes the state in a file that the software back end sealed.
pub fn reseal(sealed: &[u8], change: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut state = envelope::open(EnclaveKind::Software, sealed).unwrap().to_vec();
    change(&mut state);
    envelope::wrap(EnclaveKind::Software, &state)
}

/// Another committee whose enclaves hold the very same secrets, so that only what a share is bound
/// to can tell the two apart.
pub fn twin(dealer: &Dealer, change: impl FnOnce(&mut Body)) -> Dealer {
    let committee = amend(dealer, change).unwrap();
    let rebind = |state: &mut Vec<u8>| state[5..37].copy_from_slice(committee.fingerprint().as_bytes());
    let sealed: Vec<_> = committee.members().map(|id| reseal(&dealer.sealed(id).unwrap(), rebind)).collect();
    Dealer::from_sealed(committee, sealed.iter().map(Vec::as_slice)).unwrap()
}

pub fn next_epoch(dealer: &Dealer) -> Dealer {
    twin(dealer, |body| (body.previous, body.epoch) = (Some(body.fingerprint()), body.epoch.next().unwrap()))
}
