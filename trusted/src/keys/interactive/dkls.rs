//! ECDSA with no honest majority: Doerner, Kondi, Lee and shelat, ePrint 2023/765, from the `dkls23-core` crate.
//!
//! A failed check leaks state of the oblivious transfers, so the crate demands that its culprit be banned for ever.
//! A host could roll such a ban back. Here each run sets up transfers of its own instead, which die with it.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use dkls23_core::curve::DklsCurve;
use dkls23_core::protocols::derivation::DerivData;
use dkls23_core::protocols::dkg::{KeepInitMulPhase3to4, TransmitInitMulPhase3to4};
use dkls23_core::protocols::signing::{
    Broadcast3to4, KeepPhase1to2, KeepPhase2to3, SignData, TransmitPhase1to2, TransmitPhase2to3,
    UniqueKeep1to2, UniqueKeep2to3,
};
use dkls23_core::protocols::{Abort, Parameters, PartiesMessage, Party, PartyIndex};
use dkls23_core::utilities::multiplication::{MulReceiver, MulSender};
use dkls23_core::utilities::zero_shares::ZeroShare;
use k256::elliptic_curve::group::GroupEncoding;
use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::math::curve::CurveId;
use quorate_common::internal::math::group::{Field, Group, P256, Secp256k1, big_endian, from_big_endian};
use quorate_common::internal::math::lagrange::coefficients;
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::schemes::ecdsa::{Part, digest};
use quorate_common::{KeySpec, MemberId, Refusal, RefusalKind};
use serde::Serialize;
use serde::de::DeserializeOwned;
use zeroize::{Zeroize, Zeroizing};

use super::ecdsa::{Ecdsa, only_share};
use super::{Letters, Progress, Round, Start, abort};
use crate::state::Secret;

/// One of the crate's curves, whose scalars are also ours.
trait Curve:
    DklsCurve<Scalar: Field + Serialize + DeserializeOwned, AffinePoint: Serialize + DeserializeOwned>
{
    type Ours: Group<Scalar = Self::Scalar>;
}

impl Curve for k256::Secp256k1 {
    type Ours = Secp256k1;
}

impl Curve for p256::NistP256 {
    type Ours = P256;
}

/// `None` unless `secrets` are the logarithm of `verification_key`.
pub fn new(spec: &KeySpec, verification_key: &[u8], secrets: &[Secret]) -> Option<Box<dyn Ecdsa>> {
    fn on<C: Curve>(verification_key: &[u8], secrets: &[Secret]) -> Option<Box<dyn Ecdsa>> {
        Some(Box::new(KeyShare::<C>(only_share::<C::Ours>(verification_key, secrets)?)))
    }
    match spec.scheme.row().curve? {
        CurveId::P256 => on::<p256::NistP256>(verification_key, secrets),
        _ => on::<k256::Secp256k1>(verification_key, secrets),
    }
}

struct KeyShare<C: Curve>(Zeroizing<C::Scalar>);

struct Run<C: Curve> {
    party: Party<C>,
    data: SignData,
    /// The other signers, by rising id. The crate numbers all signers from 1.
    peers: Vec<(MemberId, PartyIndex)>,
    /// This signer's half of each pair's seed for the sharing of zero, with the salt of its commitment.
    seeds: Vec<(Secret, Vec<u8>)>,
    stage: Stage<C>,
}

/// What this signer has sent last, with what it keeps of that.
enum Stage<C: Curve> {
    /// Commitments to its seeds.
    Committed,
    /// Those seeds, and the base transfers. It keeps the others' commitments.
    Transferred(Vec<([u8; 32], KeepInitMulPhase3to4<C>)>),
    /// The messages of the paper's first round.
    First(UniqueKeep1to2<C>, BTreeMap<PartyIndex, KeepPhase1to2<C>>),
    /// Those of its second.
    Second(UniqueKeep2to3<C>, BTreeMap<PartyIndex, KeepPhase2to3<C>>),
    /// Those of its third, with the nonce point's `x` in hex.
    Third(String, Broadcast3to4<C>),
}

/// The crate draws from the thread's generator, which `fork` would copy. So each step seeds it anew.
fn reseed() -> Result<(), Refusal> {
    let failed =
        |error| Refusal::new(RefusalKind::Platform, format!("the system gave no randomness: {error}"));
    rand::rng().reseed().map_err(failed)
}

fn failed(failure: Abort) -> Refusal {
    abort(format!("a check of DKLs23 has failed: {}", failure.reason))
}

impl<C: Curve> Ecdsa for KeyShare<C> {
    fn start(&self, start: Start<'_>) -> Result<Progress, Refusal> {
        reseed()?;
        let mut run = self
            .run(&start)
            .ok_or_else(|| abort("DKLs23 needs a message, a valid public key and at most 255 signers"))?;
        let mut commitments = Vec::new();
        for &(_, peer) in &run.peers {
            let context = run.context("seed", run.party.party_index, peer);
            let (seed, commitment, salt) = ZeroShare::generate_seed_with_bound_commitment(&context);
            run.seeds.push((seed.into(), salt));
            commitments.push(commitment);
        }
        let letters = run.write(commitments)?;
        Ok(Progress::Letters(run, letters))
    }
}

impl<C: Curve> KeyShare<C> {
    fn run(&self, start: &Start<'_>) -> Option<Box<Run<C>>> {
        let signers: Vec<_> = start.offers.iter().map(|offer| offer.0).collect();
        let (count, own) = (u8::try_from(signers.len()).ok()?, signers.binary_search(&start.member).ok()?);
        let indices: Vec<_> = (1..=count).filter_map(|index| PartyIndex::new(index).ok()).collect();
        // The crate interpolates at its own numbers, so the share is scaled by our coefficient over its own.
        let numbers: Vec<_> = (1..=count).filter_map(|index| MemberId::new(index.into()).ok()).collect();
        let points: Vec<_> = start.shares.iter().map(|share| share.0).collect();
        let [ours, theirs] =
            [&points, &numbers].map(|points| coefficients::<C::Scalar>(points).get(own).copied());
        let poly_point = start.key.share(*self.0) * ours? * Field::inverse(&theirs?);

        let mut encoded = <C::AffinePoint as GroupEncoding>::Repr::default();
        encoded.as_mut().iter_mut().zip(&start.key.point).for_each(|(to, from)| *to = *from);
        let pk = C::AffinePoint::from_bytes(&encoded).into_option()?;
        let peers: Vec<_> =
            signers.into_iter().zip(indices.iter().copied()).filter(|peer| peer.0 != start.member).collect();
        Some(Box::new(Run {
            party: Party {
                parameters: Parameters { threshold: count, share_count: count },
                party_index: *indices.get(own)?,
                session_id: start.ticket.to_vec(),
                poly_point,
                pk,
                zero_share: ZeroShare::initialize(Vec::new()),
                mul_senders: BTreeMap::new(),
                mul_receivers: BTreeMap::new(),
                // The key is already derived.
                derivation_data: DerivData {
                    depth: 0,
                    child_number: 0,
                    parent_fingerprint: [0; 4],
                    poly_point,
                    pk,
                    chain_code: [0; 32],
                },
                address: String::new(),
            },
            data: SignData {
                sign_id: start.ticket.to_vec(),
                counterparties: peers.iter().map(|peer| peer.1).collect(),
                message_hash: digest(start.spec, start.input?),
            },
            // A vector that grew would leave copies behind.
            seeds: Vec::with_capacity(peers.len()),
            peers,
            stage: Stage::Committed,
        }))
    }
}

impl<C: Curve> Round for Run<C> {
    fn step(mut self: Box<Self>, letters: &Letters) -> Result<Progress, Refusal> {
        reseed()?;
        let sent;
        (self.stage, sent) = match core::mem::replace(&mut self.stage, Stage::Committed) {
            Stage::Committed => self.start_transfers(self.read(letters)?)?,
            Stage::Transferred(kept) => {
                self.finish_transfers(&kept, self.read(letters)?)?;
                let (unique, kept, messages) = self.party.sign_phase1(&self.data).map_err(failed)?;
                (Stage::First(unique, kept), self.write(messages)?)
            }
            Stage::First(unique, kept) => {
                let received: Vec<TransmitPhase1to2> = self.read(letters)?;
                self.check_senders(received.iter().map(|message| &message.parties))?;
                let (unique, kept, messages) =
                    self.party.sign_phase2(&self.data, unique, kept, &received).map_err(failed)?;
                (Stage::Second(unique, kept), self.write(messages)?)
            }
            Stage::Second(unique, kept) => {
                let received: Vec<TransmitPhase2to3<C>> = self.read(letters)?;
                self.check_senders(received.iter().map(|message| &message.parties))?;
                let (x, own) = self.party.sign_phase3(&self.data, unique, kept, &received).map_err(failed)?;
                let sent = self.write(core::iter::repeat(&own))?;
                (Stage::Third(x, own), sent)
            }
            Stage::Third(x, own) => {
                let mut all = self.read(letters)?;
                all.push(own);
                let (s, recovery_id) = self.party.sign_phase4(&self.data, &x, &all, false).map_err(failed)?;
                let part = part::<C>(&x, &s, recovery_id, all.len());
                return Ok(Progress::Part(part.ok_or_else(|| abort("DKLs23 gave no signature"))?.to_bytes()));
            }
        };
        Ok(Progress::Letters(self, sent))
    }
}

/// Every signer has all of `s`, and gives an equal part of it.
fn part<C: Curve>(x: &str, s: &str, recovery_id: u8, signers: usize) -> Option<Part> {
    let [x, s]: [Option<[u8; 32]>; 2] = [x, s].map(|digits| hex::FromHex::from_hex(digits).ok());
    let summand = from_big_endian::<C::Scalar>(&s?)?
        * Field::inverse(&<C::Scalar as Field>::from_u128(signers as u128));
    Some(Part {
        nonce: [&[2 | recovery_id & 1], &x?[..]].concat().try_into().ok()?,
        summand: big_endian(&summand),
    })
}

/// A seed, its salt, and one side's messages of the base transfers in both directions.
type Transfer<C> = ([u8; 32], Vec<u8>, TransmitInitMulPhase3to4<C>);

impl<C: Curve> Run<C> {
    /// Names what passes between two signers in this run.
    fn context(&self, what: &str, from: PartyIndex, to: PartyIndex) -> [u8; 32] {
        let hash = Transcript::new("dkls").bytes(what.as_bytes()).bytes(&self.party.session_id);
        hash.bytes(&[from.as_u8(), to.as_u8()]).digest()
    }

    /// One message for each peer, in their order.
    fn write(&self, messages: impl IntoIterator<Item = impl Serialize>) -> Result<Letters, Refusal> {
        let letter =
            |(&(to, _), message)| postcard::to_allocvec(&message).map(|bytes| (to, Zeroizing::new(bytes)));
        self.peers
            .iter()
            .zip(messages)
            .map(letter)
            .collect::<Result<_, _>>()
            .map_err(|_| abort("a letter has no encoding"))
    }

    /// One message from each peer, in their order.
    fn read<T: DeserializeOwned>(&self, letters: &Letters) -> Result<Vec<T>, Refusal> {
        let read = |(from, _): &(MemberId, _)| match letters
            .get(from)
            .map(|letter| postcard::take_from_bytes(letter))
        {
            Some(Ok((message, []))) => Ok(message),
            _ => Err(abort(format!("member {from}'s letter is not this round's message"))),
        };
        self.peers.iter().map(read).collect()
    }

    /// The crate believes what a message says of its sender.
    fn check_senders<'a>(&self, claims: impl Iterator<Item = &'a PartiesMessage>) -> Result<(), Refusal> {
        match self.peers.iter().zip(claims).find(|((_, index), claim)| claim.sender != *index) {
            Some(((from, _), _)) => Err(abort(format!("member {from}'s letter names another sender"))),
            None => Ok(()),
        }
    }

    fn start_transfers(&self, commitments: Vec<[u8; 32]>) -> Result<(Stage<C>, Letters), Refusal> {
        let (own, mut kept) = (self.party.party_index, Vec::with_capacity(commitments.len()));
        let mut messages = Vec::with_capacity(commitments.len());
        for ((&(_, peer), (seed, salt)), commitment) in self.peers.iter().zip(&self.seeds).zip(commitments) {
            let (ot_sender, dlog_proof, nonce) =
                MulReceiver::<C>::init_phase1(&self.context("transfers", own, peer));
            let (ot_receiver, correlation, vec_r, enc_proofs) =
                MulSender::<C>::init_phase1(&self.context("transfers", peer, own));
            let parties = PartiesMessage { sender: own, receiver: peer };
            let message = TransmitInitMulPhase3to4::<C> {
                parties,
                dlog_proof,
                nonce,
                enc_proofs,
                seed: ot_receiver.seed,
            };
            messages.push((&**seed, salt, message));
            kept.push((
                commitment,
                KeepInitMulPhase3to4 { ot_sender, nonce, ot_receiver, correlation, vec_r },
            ));
        }
        Ok((Stage::Transferred(kept), self.write(messages)?))
    }

    fn finish_transfers(
        &mut self,
        kept: &[([u8; 32], KeepInitMulPhase3to4<C>)],
        mut received: Vec<Transfer<C>>,
    ) -> Result<(), Refusal> {
        let (own, mut pairs) = (self.party.party_index, Vec::with_capacity(kept.len()));
        let peers = self.peers.iter().zip(&self.seeds).zip(kept).zip(&mut received);
        for (((&(member, peer), (own_seed, _)), (commitment, kept)), (sent, salt, theirs)) in peers {
            let seed = Secret::new(*sent);
            sent.zeroize();
            let wrong = || abort(format!("member {member}'s seed or base transfers fail their check"));
            if !ZeroShare::verify_bound_seed(&seed, &self.context("seed", peer, own), commitment, salt) {
                return Err(wrong());
            }
            pairs.push(ZeroShare::generate_seed_pair(own, peer, own_seed, &seed));

            let (receiving, sending) =
                (self.context("transfers", own, peer), self.context("transfers", peer, own));
            let KeepInitMulPhase3to4 { ot_sender, nonce, ot_receiver, correlation, vec_r } = kept;
            let receiver =
                MulReceiver::init_phase2(ot_sender, &receiving, &theirs.seed, &theirs.enc_proofs, nonce);
            let sender = MulSender::init_phase2(
                ot_receiver,
                &sending,
                correlation.clone(),
                vec_r,
                &theirs.dlog_proof,
                &theirs.nonce,
            );
            self.party.mul_receivers.insert(peer, receiver.map_err(|_| wrong())?);
            self.party.mul_senders.insert(peer, sender.map_err(|_| wrong())?);
        }
        self.party.zero_share = ZeroShare::initialize(pairs);
        Ok(())
    }
}
