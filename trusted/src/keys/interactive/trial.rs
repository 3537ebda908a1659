//! An ECDSA protocol with its letters in the clear, so that tests reach what lies behind their encryption.
//! No SGX image contains it.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use quorate_common::internal::math::group::{Field, Group, Secp256k1};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::schemes::derive::{Derived, KeyPath};
use quorate_common::{KeySpec, MemberId, Protocol, Refusal, Scheme};

#[cfg(feature = "cggmp")]
use super::paillier::Paillier;
#[cfg(feature = "threads")]
pub use super::worker::read as read_cggmp_letter;
use super::{Letters, Progress, Start, abort};

/// One run of members 1, 2, 3 and so on, with a key on secp256k1.
pub struct Trial<'a> {
    /// The key. It names the protocol, and so how many sign.
    pub spec: &'a KeySpec,
    /// For CGGMP, each signer's four primes, back to back.
    pub primes: &'a [&'a [u8]],
}

impl Trial<'_> {
    /// Runs it until a signer refuses, or all have a presignature or their part of a signature.
    /// `change` gets each letter of the last signer, after its round, which counts from 1, and its recipient.
    pub fn run(&self, mut change: impl FnMut(usize, MemberId, &mut Vec<u8>)) -> Result<(), Refusal> {
        let ids: Vec<_> = (1..).flat_map(MemberId::new).take(self.spec.signers()).collect();
        let mut all = ids.iter().map(|&id| self.start(id, &ids)).collect::<Result<Vec<_>, _>>()?;
        for round in 1.. {
            let (mut runs, mut inboxes) = (Vec::new(), BTreeMap::<MemberId, Letters>::new());
            for (&from, progress) in ids.iter().zip(all) {
                let Progress::Letters(run, letters) = progress else { return Ok(()) };
                runs.push(run);
                for (to, mut letter) in letters {
                    if Some(&from) == ids.last() {
                        change(round, to, &mut letter);
                    }
                    inboxes.entry(to).or_default().insert(from, letter);
                }
            }
            let steps = runs.into_iter().zip(inboxes.values()).map(|(run, inbox)| run.step(inbox));
            all = steps.collect::<Result<_, _>>()?;
        }
        Ok(())
    }

    fn start(&self, member: MemberId, ids: &[MemberId]) -> Result<Progress, Refusal> {
        // The polynomial is constant, so every share is the key.
        let secret = <Secp256k1 as Group>::Scalar::from_u128(7);
        let (point, secrets) = (Secp256k1::mul_base(&secret).to_bytes(), [secret.encode().into()]);
        let protocol = match self.spec.protocol {
            #[cfg(feature = "cggmp")]
            Some(Protocol::Cggmp) => super::cggmp::new(self.spec, &point, &secrets),
            #[cfg(feature = "djnpo")]
            Some(Protocol::Djnpo) => super::djnpo::new(self.spec, &point, &secrets),
            #[cfg(feature = "dkls")]
            Some(Protocol::Dkls) => super::dkls::new(self.spec, &point, &secrets),
            _ => None,
        };
        #[cfg(feature = "cggmp")]
        let paillier = self.primes.get(usize::from(member.get()) - 1).and_then(|it| Paillier::read(it));
        let shares: Vec<_> = ids.iter().map(|&id| (id, &point[..])).collect();
        protocol.ok_or_else(|| abort("this build has no such protocol on secp256k1"))?.start(Start {
            member,
            spec: self.spec,
            key: &Derived::new(Scheme::StandardSignatureSecp256k1, &point, &[], &KeyPath::default())?,
            input: Some(b""),
            ticket: &[0; 32],
            offers: &shares,
            shares: &shares,
            #[cfg(feature = "cggmp")]
            paillier: paillier.map(Into::into).as_ref(),
            random: Transcript::new("trial").number(member.get().into()).stream(),
        })
    }
}
