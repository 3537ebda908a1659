//! Leaders, chosen by the coin of the round before.

use std::num::NonZeroU64;

use commonware_consensus::simplex::elector::{self, Dynamic, Terms};
use commonware_consensus::types::{Participant, Round, View};
use commonware_cryptography::{PublicKey, certificate};
use commonware_utils::ordered::Set;

use crate::{Certificate, Verifier};

/// Picks each view's leader, without bias, by the coin in the certificate that ended the view
/// before. All of a round's certificates carry the same coin, so validators agree however they
/// left it. View 1 has no such certificate, and its leader goes by the epoch's number. A member
/// that set-up left out is never picked.
///
/// Get one from [`Scheme::elector`](crate::Scheme::elector).
#[derive(Clone, Debug)]
pub struct Elector<P> {
    pub(crate) verifier: Verifier<P>,
    /// The seats that are not vacant. There is at least one.
    pub(crate) candidates: Vec<Participant>,
}

impl<P: PublicKey, S> elector::Config<S> for Elector<P>
where
    S: certificate::Scheme<PublicKey = P, Certificate = Certificate>,
{
    type Elector = Self;

    fn build(self, _: &Set<P>) -> Self {
        self
    }
}

impl<P: PublicKey, S> elector::Elector<S> for Elector<P>
where
    S: certificate::Scheme<PublicKey = P, Certificate = Certificate>,
{
    type Mode = Dynamic;

    /// A longer term could be entered from different views, with different coins.
    fn terms(&self) -> Terms {
        Terms::rotating()
    }

    fn elect(&self, round: Round, certificate: Option<&Certificate>) -> Participant {
        let before = Round::new(round.epoch(), View::new(round.view().get().saturating_sub(1)));
        let coin = certificate.and_then(|certificate| self.verifier.coin(before, certificate));
        if coin.is_none() && certificate.is_some() {
            tracing::error!(%round, "the certificate has no coin of the round before; rotating instead");
        }
        let count = NonZeroU64::new(self.candidates.len() as u64).unwrap_or(NonZeroU64::MIN);
        let rotation = round.epoch().get().wrapping_add(round.view().get()) % count;
        let place = coin.map_or(rotation, |coin| coin.pick(count));
        self.candidates.get(place as usize).copied().unwrap_or(Participant::new(0))
    }
}
