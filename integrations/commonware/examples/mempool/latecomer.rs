//! A node that arrives when all is over. It has no enclave, and trusts no validator.

use commonware_consensus::simplex::types::Finalization;
use commonware_parallel::Sequential;
use quorate::{Committee, Decrypt, Key, Progress};
use quorate_commonware::Verifier;
use rand_core::CryptoRng;

use crate::chain::{Receipt, State, genesis};
use crate::simulation::{Digest, NAMESPACE, Peer};
use crate::{Failure, Scheme};

/// Rebuilds the state from one validator's receipts and the certificate of the last of them.
pub fn catch_up(
    rng: &mut impl CryptoRng,
    committee: &Committee,
    receipts: &[Receipt],
    last: &Finalization<Scheme, Digest>,
) -> Result<State, Failure> {
    let (votes, leaders) = (committee.key("votes")?, committee.key("leaders")?);
    let verifier = Verifier::<Peer>::new(NAMESPACE, votes.public().clone(), Some(leaders.public().clone()))?;
    let tip = receipts.iter().try_fold(genesis(), |parent, Receipt { block, .. }| {
        (block.parent == parent).then(|| block.digest())
    });
    if tip != Some(last.proposal.payload) || !last.verify(rng, &verifier, &Sequential) {
        return Err("the receipts are not a finalized chain".into());
    }

    let (key, mut state) = (committee.key::<Decrypt>("mempool")?, State::default());
    for receipt in receipts {
        let mut proved = None;
        let mut outcomes = Vec::new();
        for (at, ciphertext) in receipt.block.ciphertexts().enumerate() {
            outcomes.push(if let Some(Some(opening)) = receipt.openings.get(at) {
                key.public().decrypt_with(ciphertext, opening)?.plaintext().map(Vec::from)
            } else if let Err(flaw) = key.public().check(ciphertext) {
                Err(flaw)
            } else {
                let proved = match &proved {
                    Some(decryptions) => decryptions,
                    None => proved.insert(follow_proof(&key, receipt)?),
                };
                proved[at].plaintext().map(Vec::from)
            });
        }
        state.0.push(outcomes);
    }
    Ok(state)
}

fn follow_proof(key: &Key<Decrypt>, receipt: &Receipt) -> Result<Vec<quorate::Decryption>, Failure> {
    let mut collector = key.batch(receipt.block.ciphertexts())?.collector();
    receipt.proof.iter().try_for_each(|share| collector.insert(share.clone()))?;
    match collector.poll()? {
        Progress::Done(done) => Ok(done.output),
        _ => Err("a transaction has neither an opening nor a proof".into()),
    }
}
