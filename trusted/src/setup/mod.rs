//! The enclave's part in set-up and handover.
//!
//! The host chooses the table and the dealers, and may lie about both. That gains it nothing: an
//! enclave lets go of nothing that a key depends on until `n-t` operators have signed the outcome
//! that it computed itself. Each step runs once, and a refused call changes nothing.

mod dealer;
mod extract;
mod keys;
mod opening;
mod release;
mod sharing;

use alloc::boxed::Box;
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::calls::setup as calls;
use quorate_common::internal::committee::Body;
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::internal::setup::Plan;
use quorate_common::setup::Roster;
use quorate_common::{MemberId, Refusal, RefusalKind, Variant, limits};
use spin::mutex::SpinMutex;
use zeroize::Zeroizing;

use self::extract::Extracting;
use self::keys::OwnKeys;
use self::opening::Active;
use self::sharing::Sharing;
use crate::Platform;
use crate::enclave::Opened;
use crate::keys::common_public_key;

/// What a test needs to forge a broken enclave's messages.
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod forgery {
    pub use super::dealer::{Source, Unsigned};
    pub use super::keys::{Cargo, Route};
}

/// How far this enclave has come.
pub struct Setup(SpinMutex<Option<Box<Run>>>);

/// What stays the same through a run.
struct Own {
    plan: Plan,
    member: MemberId,
    keys: OwnKeys,
}

struct Run {
    own: Own,
    stage: Stage,
}

enum Stage {
    Announced,
    Sharing(Sharing),
    Extracting(Extracting),
    Active(Extracting, Active),
}

fn refuse(detail: impl Into<String>) -> Refusal {
    Refusal::new(RefusalKind::Protocol, detail)
}

fn out_of_turn() -> Refusal {
    Refusal::new(RefusalKind::State, "this set-up call is unknown or out of turn; each step runs once")
}

fn randomness(platform: &dyn Platform) -> Result<Stream, Refusal> {
    let mut seed = Zeroizing::new([0; 32]);
    platform.random(seed.as_mut())?;
    Ok(Transcript::new("set-up randomness").bytes(seed.as_ref()).stream())
}

fn plan(roster: &[u8], old: Option<Body>) -> Result<Plan, Refusal> {
    Plan::new(Roster::from_bytes(roster)?, old).map_err(|error| refuse(format!("{error}")))
}

impl Setup {
    pub const fn new() -> Self {
        Self(SpinMutex::new(None))
    }

    /// Answers the call `name`. `opened` holds the old epoch's keys during a handover.
    pub fn call(
        &self,
        platform: &dyn Platform,
        opened: Option<&Opened>,
        name: u8,
        request: Reader<'_>,
    ) -> Result<Vec<u8>, Refusal> {
        // Steps can take seconds, too long for another thread to spin. One at a time also bounds
        // the heap that they take.
        let busy = || Refusal::new(RefusalKind::State, "another set-up call is running");
        let mut slot = self.0.try_lock().ok_or_else(busy)?;
        let rng = &mut randomness(platform)?;
        match (name, slot.as_deref_mut(), opened) {
            (calls::RELEASE, None, Some(opened)) => release::release(opened, request, rng),
            (calls::BEGIN, None, None) => {
                let (own, reply) = begin(platform, request, rng)?;
                *slot = Some(Box::new(Run { own, stage: Stage::Announced }));
                Ok(reply)
            }
            (calls::FINISH, Some(Run { own, stage: Stage::Active(extracted, active) }), _) => {
                request.finish()?;
                let reply = active.finish(platform, own, extracted)?;
                *slot = None;
                Ok(reply)
            }
            (_, Some(run), _) => run.step(name, request, rng),
            _ => Err(out_of_turn()),
        }
    }
}

fn begin(
    platform: &dyn Platform,
    mut request: Reader<'_>,
    rng: &mut Stream,
) -> Result<(Own, Vec<u8>), Refusal> {
    let (member, roster) = (request.member()?, request.bytes(limits::FILE)?);
    // The roster names the old body's hash, so the body needs no signatures.
    let old = if request.flag()? { Some(Body::read(&mut request)?) } else { None };
    old.as_ref().map(Body::check).transpose()?;
    let target = request.bytes(limits::FILE)?;
    request.finish()?;

    let plan = plan(roster, old)?;
    if plan.roster.operator(member).is_none() {
        return Err(refuse(format!("the roster has no member {member}")));
    }
    let (have, need) = (platform.kind(), plan.roster.policy().kind());
    if have.is_weaker_than(need) {
        return Err(refuse(format!("the roster's policy is {need}, and this enclave's kind is {have}")));
    }
    // A build that lacks a scheme should say so now, and not after everyone's work.
    for spec in plan.roster.keys().iter().filter(|spec| spec.scheme.variant() == Variant::Common) {
        common_public_key(spec, &[1; 32])?;
    }

    let keys = OwnKeys::new(rng);
    let binding = keys.public.binding(&plan.roster.id(), member);
    let mut out = Writer::default();
    keys.public.write(&mut out);
    out.raw(&keys.sign(&binding)).bytes(&platform.attest(target, &binding)?);
    Ok((Own { plan, member, keys }, out.finish()))
}

impl Run {
    fn step(&mut self, name: u8, request: Reader<'_>, rng: &mut Stream) -> Result<Vec<u8>, Refusal> {
        let own = &self.own;
        match (name, &mut self.stage) {
            (calls::DEAL, Stage::Announced) => {
                let (sharing, reply) = Sharing::deal(own, request, rng)?;
                self.stage = Stage::Sharing(sharing);
                Ok(reply)
            }
            (calls::CHECK, Stage::Sharing(sharing)) => sharing.check(own, request, rng),
            (calls::FIX, Stage::Sharing(sharing)) => {
                let (extracting, reply) = sharing.fix(own, request, rng)?;
                self.stage = Stage::Extracting(extracting);
                Ok(reply)
            }
            (calls::EXTRACTED, Stage::Extracting(extracting)) => extracting.accept(request),
            (calls::ACTIVATE, Stage::Extracting(extracting)) => {
                let (active, reply) = Active::new(own, extracting, request, rng)?;
                if let Stage::Extracting(extracted) = core::mem::replace(&mut self.stage, Stage::Announced) {
                    self.stage = Stage::Active(extracted, active);
                }
                Ok(reply)
            }
            (calls::OPENED, Stage::Active(extracted, active)) => active.accept(own, extracted, request),
            _ => Err(out_of_turn()),
        }
    }
}
