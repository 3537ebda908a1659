//! A client that starts from the first committee file, and takes no validator's word for anything.

use commonware_parallel::Sequential;
use quorate::{Coin, CoinValue, Committee, Sign, Succession};
use quorate_commonware::Verifier;

use crate::{CHAIN, Certificate, Peer, Result};

pub struct LightClient {
    /// The committees that it has followed, and the proof of each but the first.
    pub committees: Vec<Committee>,
    proofs: Vec<Succession>,
}

impl LightClient {
    pub fn new(first_file: &[u8]) -> Result<Self> {
        Ok(Self { committees: vec![Committee::from_json(first_file)?], proofs: Vec::new() })
    }

    pub fn committee(&self) -> &Committee {
        self.committees.last().expect("it starts with one")
    }

    pub fn follow(&mut self, file: &[u8], proof: &[u8]) -> Result {
        let (next, proof) = (Committee::from_json(file)?, Succession::from_bytes(proof)?);
        proof.verify(self.committee(), &next)?;
        self.committees.push(next);
        self.proofs.push(proof);
        Ok(())
    }

    /// Checks a block's certificate under the newest committee's keys, and gives its round's coin.
    pub fn coin(&self, certificate: &Certificate) -> Result<CoinValue> {
        let (votes, leaders) =
            (self.committee().key::<Sign>("votes")?, self.committee().key::<Coin>("leaders")?);
        let verifier =
            Verifier::<Peer>::new(CHAIN.as_bytes(), votes.public().clone(), Some(leaders.public().clone()))?;
        let holds = certificate.verify(&mut commonware_utils::sys_rng(), &verifier, &Sequential);
        let coin = verifier.coin(certificate.proposal.round, &certificate.certificate);
        Ok(coin.filter(|_| holds).ok_or("a block's certificate does not hold")?)
    }

    /// Shows a new client a skipped epoch, a proof with a false signature, and one with none.
    pub fn check_refuses_lies(&self) -> Result {
        let [first, second, third, ..] = &self.committees[..] else { return Err("too few epochs".into()) };
        let mut forged = self.proofs[0].to_bytes();
        *forged.last_mut().expect("a proof has signatures") ^= 1;
        let unsigned = Succession::new(first, second)?.to_bytes();
        for (next, proof) in [(third, self.proofs[1].to_bytes()), (second, forged), (second, unsigned)] {
            if Self::new(first.to_json().as_bytes())?.follow(next.to_json().as_bytes(), &proof).is_ok() {
                return Err("the light client believed a false succession".into());
            }
        }
        Ok(())
    }
}
