//! The enclave's part in set-up and handover.
//!
//! The host chooses the table and the dealers, and may lie about both. That gains it nothing: an
//! enclave lets go of nothing that a key depends on until `n-t` operators have signed the outcome
//! that it computed itself. Each step runs once, and a refused call changes nothing.

mod context;
mod contribution;
mod dealer;
mod extract;
mod opening;
mod release;
mod sharing;
mod transfer;

use alloc::boxed::Box;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::calls::setup::SetupCall;
use quorate_common::internal::math::transcript::{Stream, Transcript};
use quorate_common::{Refusal, RefusalKind};
use spin::mutex::SpinMutex;
use zeroize::Zeroizing;

use self::context::{RunContext, out_of_turn};
use self::extract::Extracting;
use self::opening::Active;
use self::sharing::Sharing;
use crate::member::Opened;
use crate::platform::Platform;

/// What a test needs to forge a broken enclave's messages.
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod forgery {
    pub use super::dealer::{Source, Unsigned};
    pub use super::transfer::{Transfer, TransferKind};
}

/// How far this enclave has come.
pub struct Setup(SpinMutex<Option<Box<Run>>>);

struct Run {
    context: RunContext,
    stage: Stage,
}

enum Stage {
    Announced,
    Sharing(Sharing),
    Extracting(Extracting),
    Active(Extracting, Active),
}

fn randomness(platform: &dyn Platform) -> Result<Stream, Refusal> {
    let mut seed = Zeroizing::new([0; 32]);
    platform.random(seed.as_mut())?;
    Ok(Transcript::new("set-up randomness").bytes(seed.as_ref()).stream())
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
        mut fields: Reader<'_>,
    ) -> Result<Vec<u8>, Refusal> {
        // Steps can take seconds, too long for another thread to spin. One at a time also bounds
        // the heap that they take.
        let busy = || Refusal::new(RefusalKind::State, "another set-up call is running");
        let mut run = self.0.try_lock().ok_or_else(busy)?;
        let call = SetupCall::named(name, &mut fields)?;
        fields.finish()?;
        let rng = &mut randomness(platform)?;
        match (call, run.as_deref_mut(), opened) {
            (SetupCall::Release(call), None, Some(opened)) => release::release(opened, call, rng),
            (SetupCall::Begin(call), None, None) => {
                let (context, reply) = RunContext::begin(platform, call, rng)?;
                *run = Some(Box::new(Run { context, stage: Stage::Announced }));
                Ok(reply)
            }
            (SetupCall::Finish(_), Some(Run { context, stage: Stage::Active(extracted, active) }), _) => {
                let reply = active.finish(platform, context, extracted)?;
                *run = None;
                Ok(reply)
            }
            (call, Some(run), _) => run.step(call, rng),
            _ => Err(out_of_turn()),
        }
    }
}

impl Run {
    fn step(&mut self, call: SetupCall<'_>, rng: &mut Stream) -> Result<Vec<u8>, Refusal> {
        let run = &self.context;
        match (call, &mut self.stage) {
            (SetupCall::Deal(enclaves), Stage::Announced) => {
                let (sharing, reply) = Sharing::deal(run, enclaves, rng)?;
                self.stage = Stage::Sharing(sharing);
                Ok(reply.to_bytes())
            }
            (SetupCall::Check(call), Stage::Sharing(sharing)) => {
                Ok(sharing.check(run, &call, rng)?.to_bytes())
            }
            (SetupCall::Fix(dealers), Stage::Sharing(sharing)) => {
                let (extracting, reply) = sharing.fix(run, dealers, rng)?;
                self.stage = Stage::Extracting(extracting);
                Ok(reply.to_bytes())
            }
            (SetupCall::Extracted(offer), Stage::Extracting(extracting)) => {
                Ok(extracting.take_keys(offer.from, &offer.message).is_some().to_bytes())
            }
            (SetupCall::Activate(signatures), Stage::Extracting(extracting)) => {
                let (active, letters) = Active::new(run, extracting, &signatures, rng)?;
                if let Stage::Extracting(extracted) = core::mem::replace(&mut self.stage, Stage::Announced) {
                    self.stage = Stage::Active(extracted, active);
                }
                Ok(letters.to_bytes())
            }
            (SetupCall::Opened(offer), Stage::Active(extracted, active)) => {
                Ok(active.take_opening(run, extracted, offer.from, &offer.message).is_some().to_bytes())
            }
            _ => Err(out_of_turn()),
        }
    }
}
