//! Shoup and Gennaro's TDH2 on ristretto255, with a body sealed by ChaCha20-Poly1305: the standard
//! encryption of SplitTEE (section 3).
//!
//! The sender draws a seed `s` and takes `r = H(s, pk, label)`, `u = r·G`, `ū = r·Ḡ`, `W = r·pk`.
//! The ciphertext holds `u`, `ū`, `s ⊕ H(W, u)`, the label, the body under a key from `s`, and a
//! proof of `log u = log ū` over all of these. Its base is `u`, so a quorum's shares give `W`.
//!
//! Deriving `r` from `s` commits the ciphertext to one seed. A candidate `W` can therefore be
//! checked without looking at any share, and `s` opens this ciphertext for anyone. This stands in for the
//! key-committing cipher of SplitTEE's section 3.3.

use alloc::vec::Vec;

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, Nonce};
use ctutils::CtEq;
use spin::Once;
use zeroize::Zeroizing;

use super::{Base, Combined, Threshold, Trust};
use crate::base::sift::{Expect, sift};
use crate::base::wire::Format;
use crate::math::group::{Field, FixedBase, Group, RISTRETTO_GENERATOR, Ristretto, Scalar};
use crate::math::transcript::Transcript;
use crate::schemes::input::Item;
use crate::schemes::result::ItemResult;
use crate::{Error, Flaw, Result, limits};

/// How these ciphertexts begin.
pub const FORMAT: Format = Format { what: "ciphertext", magic: *b"QRct", version: 1 };

type Seed = Zeroizing<[u8; 32]>;

/// `Ḡ`, and its encoding.
fn second_generator() -> &'static Base<Ristretto> {
    static SECOND: Once<Base<Ristretto>> = Once::new();
    SECOND.call_once(|| {
        let point = Ristretto::hash(b"tdh2 generator", b"");
        (point, point.to_bytes())
    })
}

/// A ciphertext's fields, not yet checked.
struct Fields<'a> {
    label: &'a [u8],
    /// `u`, `ū`, and the proof's commitments `w`, `w̄`.
    points: [&'a [u8; 32]; 4],
    masked: &'a [u8; 32],
    body: &'a [u8],
}

impl<'a> Fields<'a> {
    /// The fields, and the proof's response.
    fn parse(item: Item<'a>) -> Result<(Self, &'a [u8; 32]), Flaw> {
        let read = || {
            let mut reader = FORMAT.reader(item.data)?;
            let label = reader.bytes(limits::LABEL)?;
            let points = [reader.array()?, reader.array()?, reader.array()?, reader.array()?];
            let (response, masked, body) =
                (reader.array()?, reader.array()?, reader.bytes(limits::SEALED_BODY)?);
            reader.finish()?;
            Ok((Self { label, points, masked, body }, response))
        };
        let parsed = read().map_err(Flaw::unreadable)?;
        if parsed.0.label != item.label {
            return Err(Flaw::Label);
        }
        Ok(parsed)
    }
}

/// A decoded proof: `f·G = w + e·u` and `f·Ḡ = w̄ + e·ū`.
struct Proof {
    base: Base<Ristretto>,
    points: [Ristretto; 4],
    e: Scalar,
    f: Scalar,
}

/// Checks both equations of every proof in one sum, each under a factor of its own.
fn all_hold(proofs: &[&Proof]) -> bool {
    // Each `e` is a hash of all else in its ciphertext.
    let transcript = proofs.iter().fold(Transcript::new("tdh2 batch"), |t, proof| {
        t.bytes(proof.e.as_bytes()).bytes(proof.f.as_bytes())
    });
    let factors = transcript.batch_factors::<Scalar>(2 * proofs.len());
    let (mut fixed, mut scalars) = ([Scalar::ZERO; 2], Vec::new());
    for (proof, &[y, z]) in proofs.iter().zip(factors.as_chunks().0) {
        fixed = [fixed[0] - y * proof.f, fixed[1] - z * proof.f];
        scalars.extend([y * proof.e, z * proof.e, y, z]);
    }
    scalars.extend(fixed);
    let points =
        proofs.iter().flat_map(|proof| proof.points).chain([Ristretto::generator(), second_generator().0]);
    Ristretto::vartime_sum(&scalars, &points.collect::<Vec<_>>()) == Ristretto::identity()
}

/// `seed ⊕ H(W, u)`, which masks a seed and also unmasks it.
fn mask(seed: &[u8; 32], shared: &Ristretto, u: &[u8; 32]) -> Seed {
    mask_with_encoded(seed, &Zeroizing::new(shared.to_bytes()), u)
}

fn mask_with_encoded(seed: &[u8; 32], shared: &[u8; 32], u: &[u8; 32]) -> Seed {
    let mut out = Transcript::new("tdh2 mask").bytes(shared).bytes(u).secret();
    out.iter_mut().zip(seed).for_each(|(pad, byte)| *pad ^= byte);
    out
}

/// A public key.
pub struct Key {
    point: Ristretto,
    bytes: [u8; 32],
    table: Once<FixedBase>,
}

impl Key {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        Some(Self { point: Ristretto::from_bytes(bytes)?, bytes: bytes.try_into().ok()?, table: Once::new() })
    }

    /// `r·pk`, from a table that pays for itself in a member, who opens many ciphertexts.
    fn times(&self, r: &Scalar) -> Ristretto {
        self.table.call_once(|| FixedBase::new(&self.point)).times(r)
    }

    fn derive(&self, domain: &'static str, seed: &[u8; 32], label: &[u8]) -> Transcript {
        Transcript::new(domain).bytes(seed).bytes(&self.bytes).bytes(label)
    }

    fn exponent(&self, seed: &[u8; 32], label: &[u8]) -> Zeroizing<Scalar> {
        Zeroizing::new(self.derive("tdh2 exponent", seed, label).scalar())
    }

    /// Each key seals one body, so the nonce is zero.
    fn cipher(&self, seed: &[u8; 32], label: &[u8]) -> ChaCha20Poly1305 {
        ChaCha20Poly1305::new((&*self.derive("tdh2 body", seed, label).secret()).into())
    }

    fn challenge(&self, fields: &Fields<'_>) -> Scalar {
        let start =
            Transcript::new("tdh2 challenge").bytes(&RISTRETTO_GENERATOR).bytes(&second_generator().1);
        let transcript = fields
            .points
            .iter()
            .fold(start.bytes(&self.bytes).bytes(fields.label), |t, point| t.bytes(*point));
        transcript.bytes(fields.masked).bytes(fields.body).scalar()
    }

    /// Encrypts. The seed must be secret and never used again.
    pub fn encrypt(&self, seed: &[u8; 32], label: &[u8], plaintext: &[u8]) -> Result<Vec<u8>> {
        let r = self.exponent(seed, label);
        let masked = mask(seed, &Zeroizing::new(self.point * *r), &Ristretto::mul_base(&r).to_bytes());
        let body = self.cipher(seed, label).encrypt(&Nonce::default(), plaintext);
        Ok(self.assemble(
            &r,
            label,
            &masked,
            &body.map_err(|_| Error::invalid("plaintext", "it is too long"))?,
        ))
    }

    /// A ciphertext that passes the public check, but whose masked seed or else whose body is wrong.
    pub fn malformed(&self, seed: &[u8; 32], label: &[u8], wrong_seed: bool) -> Vec<u8> {
        let r = self.exponent(seed, label);
        let masked = mask(
            if wrong_seed { &[0; 32] } else { seed },
            &(self.point * *r),
            &Ristretto::mul_base(&r).to_bytes(),
        );
        self.assemble(&r, label, &masked, &[0; 16])
    }

    /// Proves and encodes a ciphertext with these parts.
    pub fn assemble(&self, r: &Scalar, label: &[u8], masked: &[u8; 32], body: &[u8]) -> Vec<u8> {
        let nonce = self.derive("tdh2 nonce", r.as_bytes(), label).bytes(masked).bytes(body);
        let (nonce, second) = (Zeroizing::new(nonce.scalar::<Scalar>()), second_generator().0);
        let mut points = [[0; 32]; 4];
        points.copy_from_slice(&Ristretto::encode_each(&[
            Ristretto::mul_base(r),
            second * *r,
            Ristretto::mul_base(&nonce),
            second * *nonce,
        ]));
        let response =
            *nonce + r * self.challenge(&Fields { label, points: points.each_ref(), masked, body });
        let mut out = FORMAT.writer(8 + label.len() + 6 * 32 + body.len());
        out.bytes(label).raw(points.as_flattened()).raw(response.as_bytes()).raw(masked).bytes(body);
        out.finish()
    }

    /// Decodes each item's proof. All their points take their square roots together.
    fn decode_each(&self, items: &[Item<'_>]) -> Vec<Result<Proof, Flaw>> {
        let parsed: Vec<_> = items.iter().map(|&item| Fields::parse(item)).collect();
        let encodings: Vec<_> =
            parsed.iter().flatten().flat_map(|(fields, _)| fields.points).copied().collect();
        // The identity does not decode, which rules out `r = 0`.
        let points = Ristretto::decode_each(&encodings);
        let mut points = points.as_chunks().0.iter();
        let mut proof = |(fields, response): (Fields<'_>, _)| {
            let (Some(&[Some(u), Some(u_bar), Some(w), Some(w_bar)]), Some(f)) =
                (points.next(), Scalar::decode(response))
            else {
                return Err(Flaw::Encoding);
            };
            Ok(Proof {
                base: (u, *fields.points[0]),
                points: [u, u_bar, w, w_bar],
                e: self.challenge(&fields),
                f,
            })
        };
        parsed.into_iter().map(|parsed| parsed.and_then(&mut proof)).collect()
    }

    fn open_body(&self, fields: &Fields<'_>, seed: &[u8; 32]) -> ItemResult {
        let plaintext = self.cipher(seed, fields.label).decrypt(&Nonce::default(), fields.body);
        ItemResult::from(plaintext.map_err(|_| Flaw::Body)).witnessed_by(seed)
    }

    /// Decrypts with a seed that someone else recovered. `None` if it is not this ciphertext's.
    pub(crate) fn open(&self, item: Item<'_>, seed: &[u8; 32]) -> Option<ItemResult> {
        let (base, u) = match self.bases(&[item]).pop()? {
            Ok(base) => base,
            Err(flaw) => return Some(Err(flaw).into()),
        };
        let (fields, r) = (Fields::parse(item).ok()?.0, self.exponent(seed, item.label));
        // Without the second test, a sender could open a ciphertext that members find malformed.
        // Both tests take constant time, and `&` runs both.
        let fits = (Ristretto::mul_base(&r) == base)
            & mask(seed, &self.times(&r), &u).ct_eq(fields.masked).to_bool();
        fits.then(|| self.open_body(&fields, seed))
    }

    /// Unmasks the seed with the combined point, and checks that it gives back this ciphertext: the check
    /// of the global result in SplitTEE's section 3.3. If verified shares fail it, the sender is at fault.
    fn finish_one(
        &self,
        Combined { item, base, point }: &Combined<'_, Ristretto>,
        encoded: &[u8; 32],
        trust: Trust,
    ) -> Option<ItemResult> {
        let (fields, _) = Fields::parse(*item).ok()?;
        let seed = mask_with_encoded(fields.masked, encoded, fields.points[0]);
        let r = self.exponent(&seed, item.label);
        // A sender who colludes with an enclave can mask the seed with a false `W` and steer the
        // combination there, so an unchecked point must also be the true `r·pk`.
        if Ristretto::mul_base(&r) == *base && (trust == Trust::Verified || self.times(&r) == *point) {
            return Some(self.open_body(&fields, &seed));
        }
        (trust == Trust::Verified).then(|| Err(Flaw::Seed).into())
    }
}

impl Threshold for Key {
    type Point = Ristretto;

    fn bases(&self, items: &[Item<'_>]) -> Vec<Result<Base<Ristretto>, Flaw>> {
        let decoded = self.decode_each(items);
        let mut verdicts =
            sift(&decoded.iter().flatten().collect::<Vec<_>>(), Expect::Good, all_hold).into_iter();
        let mut check =
            |proof: Proof| if verdicts.next() == Some(true) { Ok(proof.base) } else { Err(Flaw::Proof) };
        decoded.into_iter().map(|proof| proof.and_then(&mut check)).collect()
    }

    fn finish(&self, combined: &[Combined<'_, Ristretto>], trust: Trust) -> Vec<Option<ItemResult>> {
        let points = Zeroizing::new(combined.iter().map(|one| one.point).collect::<Vec<_>>());
        let encodings = Zeroizing::new(Ristretto::encode_each(&points));
        combined.iter().zip(&*encodings).map(|(one, encoded)| self.finish_one(one, encoded, trust)).collect()
    }

    fn logarithm(&self, item: Item<'_>, result: &ItemResult) -> Option<Zeroizing<Scalar>> {
        Some(self.exponent(result.witness.as_ref()?.first_chunk()?, item.label))
    }
}
