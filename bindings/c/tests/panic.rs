//! No input is known to make Quorate panic, so here its log does, from deep inside a call.
#![allow(unsafe_code, clippy::panic, clippy::unwrap_used, reason = "the test acts as a C caller")]

use std::ffi::CString;
use std::mem::MaybeUninit;
use std::{env, fs, process};

use quorate::storage::NewDirectory;
use quorate::testing::Dealer;
use quorate::{KeySpec, MemberId, Quorum, Scheme, Sign};
use quorate_c::backend::quorate_backend_software;
use quorate_c::collector::{
    QuorateInput, quorate_collector_insert, quorate_collector_new, quorate_collector_poll,
};
use quorate_c::error::{QuorateCode, QuorateError};
use quorate_c::key::{QUORATE_SIGN, quorate_member_key};
use quorate_c::member::quorate_member_open;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

struct PanickingLog;

impl Subscriber for PanickingLog {
    fn event(&self, _: &Event<'_>) {
        panic!("the log panics");
    }

    fn enabled(&self, _: &Metadata<'_>) -> bool {
        true
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

fn made<T>(call: impl FnOnce(Option<&mut MaybeUninit<*mut T>>) -> Option<Box<QuorateError>>) -> Box<T> {
    let mut out = MaybeUninit::uninit();
    assert!(call(Some(&mut out)).is_none());
    // SAFETY: A call that succeeds gives a box.
    unsafe { Box::from_raw(out.assume_init()) }
}

#[test]
fn a_panic_becomes_an_error_and_its_handle_refuses_further_work() {
    let votes = KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(2).unwrap());
    let dealer = Dealer::new(1, 1..=3, 1, &[votes]).unwrap();
    let [one, two] = [1, 2].map(|id| MemberId::new(id).unwrap());
    let directory = env::temp_dir().join(format!("quorate-panic-{}", process::id()));
    NewDirectory::new(&directory)
        .unwrap()
        .write_member(dealer.committee(), &dealer.sealed(one).unwrap())
        .unwrap();
    let path = CString::new(directory.to_str().unwrap()).unwrap();
    let backend = made(|out| quorate_backend_software(out));
    let member = made(|out| quorate_member_open(path.as_c_str().into(), Some(&backend), out));
    fs::remove_dir_all(directory).unwrap();

    let key = made(|out| quorate_member_key(Some(&member), c"votes".into(), QUORATE_SIGN, out));
    let input = QuorateInput { data: b"block 7"[..].into(), label: b""[..].into(), number: 0 };
    let collector = made(|out| quorate_collector_new(Some(&key), input, out));
    // The wrong share sends the collector on its slow path, which it logs.
    let shares = [dealer.member(one), dealer.broken_member(two)].map(|member| {
        member.unwrap().key::<Sign>("votes").unwrap().request(b"block 7").unwrap().share().unwrap().to_bytes()
    });
    for share in &shares {
        assert!(quorate_collector_insert(Some(&collector), share[..].into()).is_none());
    }

    tracing::subscriber::set_global_default(PanickingLog).unwrap();
    let error = quorate_collector_poll(Some(&collector), Some(&mut MaybeUninit::uninit()));
    assert_eq!(error.unwrap().code, QuorateCode::Panic);
    let error = quorate_collector_insert(Some(&collector), shares[0][..].into());
    assert_eq!(error.unwrap().code, QuorateCode::Panic);
}
