//! Keys that derive from a shared one: BIP-32 on secp256k1, SLIP-10 on P-256, and Taproot's outputs (BIP-341).
//!
//! Each step adds a public number to the secret, or negates it. Doing the same to every share gives shares of the
//! derived key, so members need no further set-up. Hardened steps hash the secret, and cannot be taken.

use alloc::format;
use alloc::vec::Vec;
use core::fmt;
use core::str::FromStr;

use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256, Sha512};

use crate::base::codec::Codec;
use crate::base::wire::{Reader, Writer};
use crate::math::curve::{CurveId, SEC1_LEN};
use crate::math::group::{Field, Group, P256, Secp256k1, Weierstrass, from_big_endian};
use crate::{Error, Result, Scheme, limits};

/// The first hardened index.
const HARDENED: u32 = 1 << 31;

/// The way from a committee's key to one that derives from it. The default is the key itself.
///
/// As text it is `m`, then `/INDEX` for each child. For a Taproot output it ends in `/tr`, or in `/tr:HEX` with the
/// Merkle root of the output's scripts.
///
/// ```
/// use quorate::signing::KeyPath;
///
/// assert_eq!("m/0/7/tr".parse::<KeyPath>()?, KeyPath::new(&[0, 7])?.taproot(None));
/// # Ok::<(), quorate::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct KeyPath {
    children: Vec<u32>,
    /// Set for a Taproot output, to the root of its scripts if it has any.
    taproot: Option<Option<[u8; 32]>>,
}

impl KeyPath {
    /// The path through these children, none of which may be hardened.
    pub fn new(children: &[u32]) -> Result<Self> {
        limits::check("steps in a path", children.len(), limits::PATH)?;
        if children.iter().any(|&index| index >= HARDENED) {
            return Err(hardened());
        }
        Ok(Self { children: children.into(), taproot: None })
    }

    /// The Taproot output whose internal key lies at this path. With no scripts, it is that of BIP-86.
    #[must_use]
    pub fn taproot(self, merkle_root: Option<[u8; 32]>) -> Self {
        Self { taproot: Some(merkle_root), ..self }
    }

    /// Whether it leads to the committee's key itself.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

fn hardened() -> Error {
    Error::invalid(
        "path",
        "a hardened step needs the whole secret, which nobody has; use indices below 2^31, unmarked",
    )
}

impl FromStr for KeyPath {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let misspelt =
            || Error::invalid("path", format!("{text:?} is not like m/0/7, m/0/7/tr or m/0/7/tr:HEX"));
        // One step too many is enough to refuse a path.
        let mut steps: Vec<_> = text.trim().splitn(limits::PATH + 3, '/').map(str::trim).collect();
        let taproot = match steps.pop_if(|last| last.starts_with("tr")).map(|last| last.split_at(2).1) {
            None => None,
            Some("") => Some(None),
            Some(rest) => {
                let root = rest.strip_prefix(':').and_then(|digits| hex::FromHex::from_hex(digits).ok());
                Some(Some(root.ok_or_else(misspelt)?))
            }
        };
        let ["m" | "M", indices @ ..] = &steps[..] else { return Err(misspelt()) };
        limits::check("steps in a path", indices.len(), limits::PATH)?;
        let index = |word: &&str| match word.ends_with(['\'', '’', 'h', 'H']) {
            true => Err(hardened()),
            false => word.parse().map_err(|_| misspelt()),
        };
        Ok(Self { taproot, ..Self::new(&indices.iter().map(index).collect::<Result<Vec<_>>>()?)? })
    }
}

impl fmt::Display for KeyPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("m")?;
        self.children.iter().try_for_each(|index| write!(f, "/{index}"))?;
        match self.taproot {
            None => Ok(()),
            Some(None) => f.write_str("/tr"),
            Some(Some(root)) => write!(f, "/tr:{}", hex::encode(root)),
        }
    }
}

#[doc(hidden)]
impl Codec<'_> for KeyPath {
    fn len(&self) -> usize {
        4 + 4 * self.children.len() + self.taproot.len()
    }

    fn write(&self, out: &mut Writer) {
        out.count(self.children.len());
        self.children.iter().for_each(|index| index.to_be_bytes().write(out));
        self.taproot.write(out);
    }

    fn read(from: &mut Reader<'_>) -> Result<Self> {
        let children = from.list(limits::PATH, |from| Ok(u32::from_be_bytes(*from.array()?)))?;
        Ok(Self { taproot: Codec::read(from)?, ..Self::new(&children)? })
    }
}

/// A key whose secret is `offset ± x`, where `x` is the secret of the committee's key.
#[derive(Clone)]
pub struct Derived {
    /// Its compressed point. Under BIP-340, its `y` is even.
    pub point: Vec<u8>,
    is_x_only: bool,
    is_negated: bool,
    /// In the encoding of [`Field`].
    offset: [u8; 32],
}

impl Derived {
    /// Follows `path` from the key that has these encodings in the committee.
    pub fn new(scheme: Scheme, public: &[u8], extended: &[u8], path: &KeyPath) -> Result<Self> {
        let row = scheme.row();
        if path.taproot.is_some() && !row.is_x_only {
            return Err(scheme.unsupported("has no Taproot outputs; only split-signature-bip340 keys do"));
        }
        let Some((chain_code, point)) = extended.split_first_chunk() else {
            let itself = Self { point: public.into(), is_x_only: false, is_negated: false, offset: [0; 32] };
            let refusal = || {
                scheme.unsupported(
                    "has no derived keys; only a committee's shared keys on secp256k1 and P-256 do",
                )
            };
            return path.is_empty().then_some(itself).ok_or_else(refusal);
        };
        let point = point.try_into().ok();
        let derived = point.and_then(|point| match row.curve {
            Some(CurveId::P256) => Node::<P256>::root(chain_code, point).follow(path, true, false),
            _ => Node::<Secp256k1>::root(chain_code, point).follow(path, false, row.is_x_only),
        });
        derived.ok_or_else(|| Error::invalid("path", "it leads to no valid key; take the next index"))
    }

    /// The public key, in its scheme's standard encoding.
    pub fn public(&self) -> &[u8] {
        self.point.get(self.is_x_only.into()..).unwrap_or_default()
    }

    /// A share of the derived key, from that of the committee's key. It takes constant time.
    pub fn share<F: Field>(&self, share: F) -> F {
        self.offset::<F>() + if self.is_negated { -share } else { share }
    }

    /// The same for a verification key.
    pub fn verification_key<G: Group>(&self, key: G) -> G {
        G::mul_base(&self.offset()) + if self.is_negated { -key } else { key }
    }

    fn offset<F: Field>(&self) -> F {
        F::decode(&self.offset).unwrap_or(F::from_u128(0))
    }
}

/// A key on the way along a path.
struct Node<G: Group> {
    chain_code: [u8; 32],
    point: [u8; SEC1_LEN],
    is_negated: bool,
    offset: G::Scalar,
}

impl<G: Weierstrass> Node<G> {
    fn root(chain_code: &[u8; 32], point: [u8; SEC1_LEN]) -> Self {
        Self { chain_code: *chain_code, point, is_negated: false, offset: Field::from_u128(0) }
    }

    /// `retries` chooses SLIP-10's rule for a hash that gives no key.
    fn follow(mut self, path: &KeyPath, retries: bool, is_x_only: bool) -> Option<Derived> {
        for &index in &path.children {
            self.step_to_child(index, retries)?;
        }
        if let Some(merkle_root) = path.taproot {
            self.step_to_output(merkle_root)?;
        }
        if is_x_only {
            self.make_even();
        }
        Some(Derived {
            point: self.point.into(),
            is_x_only,
            is_negated: self.is_negated,
            offset: self.offset.encode(),
        })
    }

    /// Adds `tweak` to the secret, unless it is no scalar or the sum is zero.
    fn add(&mut self, tweak: &[u8; 32]) -> Option<()> {
        let tweak = from_big_endian(tweak)?;
        let sum =
            Some(G::from_bytes(&self.point)? + G::mul_base(&tweak)).filter(|sum| *sum != G::identity())?;
        (self.point, self.offset) = (sum.to_bytes(), self.offset + tweak);
        Some(())
    }

    /// BIP-32's `CKDpub`. Where that gives no key, SLIP-10 hashes again.
    fn step_to_child(&mut self, index: u32, retries: bool) -> Option<()> {
        let mut data = self.point;
        loop {
            let mac = Hmac::<Sha512>::new_from_slice(&self.chain_code).ok()?;
            let hash = mac.chain_update(data).chain_update(index.to_be_bytes()).finalize().into_bytes();
            let (left, right) = (hash.first_chunk()?, hash.last_chunk::<32>()?);
            if self.add(left).is_some() {
                self.chain_code = *right;
                return Some(());
            }
            // A parent that is no point would fail for ever.
            G::from_bytes(&self.point).filter(|_| retries)?;
            data[0] = 1;
            data[1..].copy_from_slice(right);
        }
    }

    /// BIP-341's `taproot_tweak_pubkey`.
    fn step_to_output(&mut self, merkle_root: Option<[u8; 32]>) -> Option<()> {
        self.make_even();
        let mut hash = tagged_hash("TapTweak").chain_update(&self.point[1..]);
        merkle_root.inspect(|root| hash.update(root));
        self.add(&hash.finalize().into())
    }

    /// BIP-340 takes a key's `x` to stand for the point whose `y` is even.
    fn make_even(&mut self) {
        if self.point[0] == 3 {
            (self.point[0], self.is_negated, self.offset) = (2, !self.is_negated, -self.offset);
        }
    }
}

/// The start of one of BIP-340's tagged hashes.
pub(super) fn tagged_hash(tag: &str) -> Sha256 {
    let tag = Sha256::digest(tag);
    Sha256::new().chain_update(tag).chain_update(tag)
}
