//! The enclave's part in set-up and handover.
//!
//! The host chooses the table and the dealers, and may lie about both. That gains it nothing: an
//! enclave lets go of nothing that a key depends on until `n-t` operators have signed the outcome
//! that it computed itself. Each step runs once, and a refused call changes nothing.

mod context;
mod dealer;
mod extract;
mod finish;
mod inbox;
mod release;
mod seed;
mod sharing;
mod transfer;

use alloc::boxed::Box;
use alloc::vec::Vec;

use quorate_common::internal::base::codec::Codec;
use quorate_common::internal::base::wire::Reader;
use quorate_common::internal::calls::setup::SetupCall;
use quorate_common::internal::math::transcript::Stream;
use quorate_common::internal::setup::Table;
use quorate_common::{Refusal, RefusalKind};
use spin::mutex::SpinMutex;

use self::context::{RunContext, out_of_turn};
use self::extract::Extracting;
use self::finish::Certified;
use self::inbox::Inbox;
use self::seed::Seed;
use self::sharing::Sharing;
use crate::member::Opened;
use crate::platform::Platform;

/// What a test needs to forge a broken enclave's messages.
#[cfg(feature = "testing")]
#[doc(hidden)]
pub mod forgery {
    pub use super::dealer::{Source, Unsigned};
    pub use super::transfer::Transfer;
}

/// How far this enclave has come.
pub struct Setup(SpinMutex<Option<Box<Run>>>);

struct Run {
    context: RunContext,
    /// Present once this enclave has dealt.
    dealt: Option<Dealt>,
}

struct Dealt {
    table: Table,
    inbox: Inbox,
    stage: Stage,
}

#[allow(clippy::large_enum_variant, reason = "an enclave has one, in a box")]
enum Stage {
    Sharing(Sharing),
    /// The dealers are fixed. The outcome may be certified too.
    Fixed(Extracting, Option<Certified>),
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
        let seed = Seed::fresh(platform)?;
        match (call, run.as_deref_mut(), opened) {
            (SetupCall::Release(call), None, Some(opened)) => {
                release::release(opened, &call, &mut seed.stream())
            }
            (SetupCall::Begin(call), None, None) => {
                let (context, reply) = RunContext::begin(platform, call, seed)?;
                *run = Some(Box::new(Run { context, dealt: None }));
                Ok(reply)
            }
            (SetupCall::Deal(enclaves), Some(Run { context, dealt: dealt @ None }), _) => {
                let table = context.plan.table(enclaves)?;
                let reply = sharing::deal(context, &table, &mut seed.stream())?;
                *dealt =
                    Some(Dealt { table, inbox: Inbox::default(), stage: Stage::Sharing(Sharing::default()) });
                Ok(reply.to_bytes())
            }
            (SetupCall::Finish(_), Some(Run { context, dealt: Some(dealt) }), _) => {
                let Dealt { table, inbox, stage: Stage::Fixed(extracted, Some(certified)) } = dealt else {
                    return Err(out_of_turn());
                };
                let reply = certified.finish(platform, context, table, extracted, inbox)?;
                *run = None;
                Ok(reply)
            }
            (call, Some(Run { context, dealt: Some(dealt) }), _) => {
                dealt.step(context, call, &mut seed.stream())
            }
            _ => Err(out_of_turn()),
        }
    }
}

impl Dealt {
    fn step(&mut self, run: &RunContext, call: SetupCall<'_>, rng: &mut Stream) -> Result<Vec<u8>, Refusal> {
        let Self { table, inbox, stage } = self;
        match (call, &mut *stage) {
            (SetupCall::Receive(call), _) => Ok(inbox.receive(run, table, &call).to_bytes()),
            (SetupCall::Check(call), Stage::Sharing(sharing)) => {
                Ok(sharing.check(run, table, inbox, &call, rng)?.to_bytes())
            }
            (SetupCall::Fix(dealers), Stage::Sharing(sharing)) => {
                let (extracting, reply) = sharing.fix(run, table, &dealers, rng)?;
                inbox.keep_only(&dealers.contributors);
                *stage = Stage::Fixed(extracting, None);
                Ok(reply.to_bytes())
            }
            (SetupCall::Extracted(call), Stage::Fixed(extracting, None)) => {
                Ok(extracting.take_keys(call.from, &call.keys).is_some().to_bytes())
            }
            (SetupCall::Activate(call), Stage::Fixed(extracted, certified @ None)) => {
                *certified = Some(Certified::new(run, extracted, &call)?);
                Ok(inbox.forward(run, table, &call.lacking, rng).to_bytes())
            }
            _ => Err(out_of_turn()),
        }
    }
}
