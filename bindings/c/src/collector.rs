//! One request: this member's share, and the others' until there is a result.

use std::mem::MaybeUninit;
use std::sync::Mutex;

use quorate::{
    Ciphertext, Collector, Done, Key, MemberId, Operation, Progress, Request, Share, Toss, Work, limits,
};

use crate::arguments::{QuorateBuffer, QuorateBytes, QuorateList, required};
use crate::error::{
    Failure, QuorateCode, QuorateError, Result, create, create_optional, free, give, guard, lock,
};
use crate::key::{AnyKey, QuorateKey};
use crate::result::{Outputs, QuorateResult};

/// What to sign, decrypt or toss. A field that the key has no use for must be zero.
#[repr(C)]
pub struct QuorateInput<'a> {
    /// The message or the ciphertext.
    pub data: QuorateBytes<'a>,
    /// The label that the ciphertext must have, or the coin's series.
    pub label: QuorateBytes<'a>,
    /// The coin's number in its series.
    pub number: u64,
}

/// An ignored field would bind nothing, though its caller thinks so.
fn unused(is_zero: bool, field: &str, input: &str) -> Result<()> {
    is_zero.then_some(()).ok_or_else(|| Failure::invalid(field, format!("{input} has none; leave it zero")))
}

impl<'a> QuorateInput<'a> {
    fn message(&self) -> Result<&'a [u8]> {
        unused(self.label.get("label")?.is_empty(), "label", "a message")?;
        unused(self.number == 0, "number", "a message")?;
        self.data.get("data")
    }

    fn ciphertext(&self) -> Result<Ciphertext<'a>> {
        unused(self.number == 0, "number", "a ciphertext")?;
        Ok(Ciphertext::new(self.label.get("label")?, self.data.get("data")?))
    }

    fn toss(&self) -> Result<Toss<'a>> {
        unused(self.data.get("data")?.is_empty(), "data", "a coin")?;
        Ok(Toss::new(self.label.get("label")?, self.number))
    }
}

/// Makes this member's share of one input or one batch, and gathers the others' until it has the result.
pub struct QuorateCollector(Box<dyn Gather>);

/// A [`Round`] of any kind of work.
trait Gather: Send + Sync {
    fn id(&self) -> Result<Vec<u8>>;
    fn share(&self) -> Result<Share>;
    fn verify(&self, share: &Share) -> Result<()>;
    fn insert(&self, share: Share) -> Result<()>;
    fn set_budget(&self, subsets: u64) -> Result<()>;
    fn poll(&self) -> Result<Option<QuorateResult>>;
}

struct Round<W: Work> {
    request: Request<W>,
    progress: Mutex<Gathered<W>>,
}

struct Gathered<W: Work> {
    collector: Collector<W>,
    done: Option<Done<W::Output>>,
}

impl<W: Work<Output: Outputs>> Gather for Round<W> {
    fn id(&self) -> Result<Vec<u8>> {
        // Every member's share has the same id, whatever its body.
        Ok(request_id(&self.request.share_from_body(MemberId::new(1)?, &[])?))
    }

    fn share(&self) -> Result<Share> {
        Ok(self.request.share()?)
    }

    fn verify(&self, share: &Share) -> Result<()> {
        Ok(self.request.verify(share).map(drop)?)
    }

    fn insert(&self, share: Share) -> Result<()> {
        Ok(lock(&self.progress)?.collector.insert(share)?)
    }

    fn set_budget(&self, subsets: u64) -> Result<()> {
        lock(&self.progress).map(|mut progress| progress.collector.set_budget(subsets))
    }

    fn poll(&self) -> Result<Option<QuorateResult>> {
        let mut progress = lock(&self.progress)?;
        match progress.collector.poll()? {
            Progress::Done(done) => progress.done = Some(done),
            Progress::Undecided => {
                let problem = "no subset of shares within the budget gave a result; add shares, or raise it";
                return Err(Failure::new(QuorateCode::Undecided, problem));
            }
            _ => {}
        }
        Ok(progress.done.as_ref().map(|done| QuorateResult::new(&done.output, &done.bad_shares, &done.proof)))
    }
}

impl QuorateCollector {
    fn new<W: Work<Output: Outputs>>(request: Request<W>) -> Self {
        let progress = Mutex::new(Gathered { collector: request.collector(), done: None });
        Self(Box::new(Round { request, progress }))
    }

    fn batch<'a, O: Operation<Output: Outputs>>(
        key: &Key<O>,
        inputs: &[QuorateInput<'a>],
        read: fn(&QuorateInput<'a>) -> Result<O::Input<'a>>,
    ) -> Result<Self> {
        limits::check("items in a batch", inputs.len(), limits::BATCH)?;
        Ok(Self::new(key.batch(inputs.iter().map(read).collect::<Result<Vec<_>>>()?)?))
    }
}

/// Bytes from a peer that are no share are that peer's fault, like any other bad share.
fn read_share(share: QuorateBytes<'_>) -> Result<Share> {
    Share::from_bytes(share.get("share")?).map_err(|error| Failure::new(QuorateCode::Share, error))
}

fn request_id(share: &Share) -> Vec<u8> {
    let header = share.header();
    [header.fingerprint.as_bytes().as_slice(), &[header.key], &header.input].concat()
}

/// Starts work on one input, which is copied.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_collector_new(
    key: Option<&QuorateKey>,
    input: QuorateInput<'_>,
    out: Option<&mut MaybeUninit<*mut QuorateCollector>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        Ok(match &required(key, "key")?.0 {
            AnyKey::Decrypt(key) => QuorateCollector::new(key.request(input.ciphertext()?)?),
            AnyKey::Sign(key) => QuorateCollector::new(key.request(input.message()?)?),
            AnyKey::Coin(key) => QuorateCollector::new(key.request(input.toss()?)?),
        })
    })
}

/// Starts work on many inputs, such as a block of ciphertexts. Each member sends one share for all of them.
/// A batch of one is another request than that input alone.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_collector_new_batch(
    key: Option<&QuorateKey>,
    inputs: QuorateList<'_, QuorateInput<'_>>,
    out: Option<&mut MaybeUninit<*mut QuorateCollector>>,
) -> Option<Box<QuorateError>> {
    create(out, || {
        let inputs = inputs.get("inputs")?;
        match &required(key, "key")?.0 {
            AnyKey::Decrypt(key) => QuorateCollector::batch(key, inputs, QuorateInput::ciphertext),
            AnyKey::Sign(key) => QuorateCollector::batch(key, inputs, QuorateInput::message),
            AnyKey::Coin(key) => QuorateCollector::batch(key, inputs, QuorateInput::toss),
        }
    })
}

/// This member's share, to send to the others. It is the same bytes every time, and is made only once.
/// It counts here only if it is inserted.
///
/// A single ciphertext that fails the public check has none: that is `QUORATE_CODE_MALFORMED`.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_collector_share(
    collector: Option<&QuorateCollector>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    guard(|| buffer.fill(len, || Ok(required(collector, "collector")?.0.share()?.to_bytes())))
}

/// Takes a share, and leaves the checking to the next poll. One that is unreadable, or is for something
/// else, gets `QUORATE_CODE_SHARE` at once. The collector goes on after that.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_collector_insert(
    collector: Option<&QuorateCollector>,
    share: QuorateBytes<'_>,
) -> Option<Box<QuorateError>> {
    guard(|| required(collector, "collector")?.0.insert(read_share(share)?))
}

/// Works on the shares at hand. It gives null while it needs more, and then the result, each time it is asked.
/// Poll a new collector once, since a malformed ciphertext is done with no shares.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_collector_poll(
    collector: Option<&QuorateCollector>,
    out: Option<&mut MaybeUninit<*mut QuorateResult>>,
) -> Option<Box<QuorateError>> {
    create_optional(out, || required(collector, "collector")?.0.poll())
}

/// Checks one share fully, without taking it, and gives its member. This is for engines that must judge
/// each vote; inserting and polling costs less. Keys whose shares carry no proofs cannot answer.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_collector_verify(
    collector: Option<&QuorateCollector>,
    share: QuorateBytes<'_>,
    out: Option<&mut MaybeUninit<u16>>,
) -> Option<Box<QuorateError>> {
    give(out, || {
        let (collector, share) = (required(collector, "collector")?, read_share(share)?);
        collector.0.verify(&share).map(|()| share.member().get())
    })
}

/// Sets how many more subsets a key with combinatorial forensics may try, after `QUORATE_CODE_UNDECIDED`.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_collector_set_budget(
    collector: Option<&QuorateCollector>,
    subsets: u64,
) -> Option<Box<QuorateError>> {
    guard(|| required(collector, "collector")?.0.set_budget(subsets))
}

/// What its shares name it by. Keep collectors in a map under this.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_collector_request_id(
    collector: Option<&QuorateCollector>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    guard(|| buffer.fill(len, || required(collector, "collector")?.0.id()))
}

/// The request that a share says it is for.
#[unsafe(no_mangle)]
#[must_use]
pub extern "C" fn quorate_share_request_id(
    share: QuorateBytes<'_>,
    buffer: QuorateBuffer<'_>,
    len: Option<&mut MaybeUninit<usize>>,
) -> Option<Box<QuorateError>> {
    guard(|| buffer.fill(len, || Ok(request_id(&read_share(share)?))))
}

/// Frees a collector.
#[unsafe(no_mangle)]
pub extern "C" fn quorate_collector_free(collector: Option<Box<QuorateCollector>>) {
    free(collector);
}
