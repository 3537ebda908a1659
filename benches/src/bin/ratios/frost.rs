//! A signature by the bare `frost-core` crate. One member commits, decodes the others' commitments once, signs,
//! decodes their shares, and aggregates, which also verifies.

use std::collections::BTreeMap;

use frost_core::keys::{IdentifierList, KeyPackage, generate_with_dealer};
use frost_core::round1::{NonceCommitment, SigningCommitments, commit};
use frost_core::round2::{SignatureShare, sign};
use frost_core::{Ciphersuite, SigningPackage, aggregate};
use quorate_benches::{Side, timed};
use rand::seq::IteratorRandom;

pub fn side<C: Ciphersuite>(t: u16) -> Side {
    // `frost-core` takes the older `rand` that `blsttc` re-exports.
    let mut rng = blsttc::rand::thread_rng();
    let (shares, public) =
        generate_with_dealer::<C, _>(2 * t + 1, t + 1, IdentifierList::Default, &mut rng).unwrap();
    let signers = shares.into_values().sample(&mut rand::rng(), usize::from(t) + 1);
    let mut others: Vec<KeyPackage<C>> = signers.into_iter().map(|share| share.try_into().unwrap()).collect();
    let own = others.pop().unwrap();
    let encode =
        |both: &SigningCommitments<C>| [both.hiding(), both.binding()].map(|one| one.serialize().unwrap());

    Box::new(move || {
        let message: [u8; 32] = rand::random();
        let committed: Vec<_> = others.iter().map(|key| commit(key.signing_share(), &mut rng)).collect();
        let wire: Vec<_> = committed.iter().map(|(_, commitments)| encode(commitments)).collect();

        let ((package, own_share), signing) = timed(|| {
            let (nonces, commitments) = commit(own.signing_share(), &mut rng);
            std::hint::black_box(encode(&commitments));
            let mut all = BTreeMap::from([(*own.identifier(), commitments)]);
            for (key, bytes) in others.iter().zip(&wire) {
                let [hiding, binding] =
                    bytes.each_ref().map(|one| NonceCommitment::deserialize(one).unwrap());
                all.insert(*key.identifier(), SigningCommitments::new(hiding, binding));
            }
            let package = SigningPackage::new(all, &message);
            let share = sign(&package, &nonces, &own).unwrap();
            (package, share)
        });
        let share =
            |(key, (nonces, _)): (&KeyPackage<C>, &(_, _))| sign(&package, nonces, key).unwrap().serialize();
        let wire: Vec<_> = others.iter().zip(&committed).map(share).collect();

        let (_, aggregating) = timed(|| {
            let decoded = others
                .iter()
                .zip(&wire)
                .map(|(key, bytes)| (*key.identifier(), SignatureShare::deserialize(bytes).unwrap()));
            let shares = decoded.chain([(*own.identifier(), own_share)]).collect();
            aggregate(&package, &shares, &public).unwrap().serialize().unwrap()
        });
        signing + aggregating
    })
}
