//! What CGGMP needs besides a share: this member's four safe primes, and the other signers' proven moduli.
//!
//! The primes are made once an epoch, and sealed. The proofs need all who take part, so each set of signers makes
//! them when it first signs. They serve every key of that set, and die with the enclave.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;

use cggmp24::backend::Integer;
use cggmp24::key_refresh::Msg;
use cggmp24::key_share::AuxInfo;
use cggmp24::{ExecutionId, PregeneratedPrimes};
use quorate_common::internal::base::wire::Format;
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::internal::ticket::Name;
use quorate_common::{Fingerprint, MemberId, Refusal, RefusalKind};
use spin::mutex::SpinMutex;
use zeroize::Zeroizing;

use super::worker::Post;
use crate::keys::random::Random;
use crate::platform::{Platform, fresh};

const FORMAT: Format = Format { what: "sealed primes", magic: *b"QRpr", version: 1 };
const PRIME_LEN: usize = 192;
/// How many sets of proven moduli an enclave keeps.
const REMEMBERED: usize = 64;

pub struct Paillier {
    primes: PregeneratedPrimes,
    /// Oldest first.
    proven: SpinMutex<VecDeque<Arc<Proven>>>,
}

struct Proven {
    signers: Vec<MemberId>,
    /// The run that made it.
    ticket: Name,
    moduli: AuxInfo,
}

impl Paillier {
    /// Finds new primes for this member of this committee, each on a thread, and seals them.
    pub fn generate(
        platform: &dyn Platform,
        committee: Fingerprint,
        member: MemberId,
    ) -> Result<Vec<u8>, Refusal> {
        let seed = fresh::<64>(platform)?;
        let search = |number| {
            let mut random = Random(Transcript::new("primes").bytes(&*seed).number(number).stream());
            Integer::generate_safe_prime(&mut random, 8 * PRIME_LEN as u32)
        };
        let primes = std::thread::scope(|scope| {
            let spawn = |number| std::thread::Builder::new().spawn_scoped(scope, move || search(number));
            [0, 1, 2, 3].map(spawn).map(|thread| thread.ok()?.join().ok())
        });
        let mut out = FORMAT.writer(32 + 2 + 4 * PRIME_LEN);
        out.raw(committee.as_bytes()).member(member);
        for prime in primes {
            let prime = prime
                .ok_or_else(|| Refusal::new(RefusalKind::Platform, "no thread could search for a prime"))?;
            out.raw(&Zeroizing::new(prime.to_bytes_msf()));
        }
        platform.seal(&Zeroizing::new(out.finish()))
    }

    pub fn unseal(
        platform: &dyn Platform,
        committee: Fingerprint,
        member: MemberId,
        sealed: &[u8],
    ) -> Result<Self, Refusal> {
        let plain = platform.unseal(sealed)?;
        let read = || {
            let mut from = FORMAT.reader(&plain).ok()?;
            ((from.array().ok()?, from.member().ok()?) == (committee.as_bytes(), member)).then_some(())?;
            Self::read(from.rest())
        };
        let wrong = || {
            Refusal::new(
                RefusalKind::Sealed,
                "these are not this member's primes; delete them, and new ones are made",
            )
        };
        read().ok_or_else(wrong)
    }

    /// Reads four big-endian primes. Only their length is checked.
    pub fn read(primes: &[u8]) -> Option<Self> {
        let ([a, b, c, d], []) = primes.as_chunks::<PRIME_LEN>() else { return None };
        let primes = [a, b, c, d].map(|prime| Integer::from_bytes_msf(prime)).try_into().ok()?;
        Some(Self { primes, proven: SpinMutex::default() })
    }

    /// The moduli of this run's signers: those that all of them remember from one earlier run, or else newly proven ones.
    pub fn moduli<T>(&self, post: &Post<T>, ticket: &Name, random: &mut Random) -> Result<AuxInfo, Refusal> {
        let known: Vec<_> =
            self.proven.lock().iter().filter(|it| it.signers == post.members).cloned().collect();
        let theirs = post.exchange(|_| Some(known.iter().flat_map(|it| it.ticket).collect()))?;
        let is_common =
            |it: &&Arc<Proven>| theirs.values().all(|list| list.as_chunks().0.contains(&it.ticket));
        if let Some(common) = known.iter().filter(is_common).min_by_key(|it| it.ticket) {
            return Ok(common.moduli.clone());
        }

        let id = Transcript::new("paillier proofs").bytes(ticket).digest();
        let proofs = cggmp24::aux_info_gen(
            ExecutionId::new(&id),
            post.own,
            post.members.len() as u16,
            self.primes.clone(),
        );
        // The crate sets no upper limit on a modulus.
        let fits =
            |modulus: &Integer| modulus.cmp0().is_gt() && modulus.significant_bits() <= 16 * PRIME_LEN as u64;
        let admits =
            |message: &Msg<_, _>| !matches!(message, Msg::Round2(it) if !fits(&it.N) || !fits(&it.hat_N));
        let moduli = post.run(proofs.into_state_machine(random), admits)?;

        let proven =
            Arc::new(Proven { signers: post.members.clone(), ticket: *ticket, moduli: moduli.clone() });
        let mut all = self.proven.lock();
        if all.len() == REMEMBERED {
            all.pop_front();
        }
        all.push_back(proven);
        Ok(moduli)
    }
}
