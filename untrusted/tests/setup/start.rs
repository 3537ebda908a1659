//! Rosters that are sound in themselves, and that an operator still does not start.

use quorate::Scheme;
use quorate::setup::log::Run;
use quorate::setup::{Consent, Log, Policy, Previous, Roster, Session, TcbStatus};

use crate::epochs::{first_epoch, next_draft};
use crate::{backend, draft, identity, key};

#[test]
fn a_run_over_a_log_refuses_a_common_key_that_nothing_protects() {
    let keys = [key("coin", Scheme::CommonCoin, 2)];
    let old = first_epoch(&keys);
    let [first, next] =
        [draft(&[1, 2, 3, 4], 1, &keys), next_draft(&old, &[1, 2, 3, 4], &[], 1, &keys)].map(|mut draft| {
            (draft.policy, draft.log) = (Policy::Software, Some(Log::new("chain", 5, 50)));
            Roster::new(draft).unwrap()
        });
    let previous = Previous::Member(old[0].clone());
    for run in [
        Run::setup(&first, &identity(1), &backend(), &[]),
        Run::handover(&next, &identity(1), &backend(), previous, Consent::default(), &[]),
    ] {
        assert_eq!(run.err(), Some(first.check_protection().unwrap_err().into()));
    }
}

#[test]
fn a_roster_that_names_a_chain_is_not_run_in_rounds() {
    let mut draft = draft(&[1, 2, 3], 1, &[key("coin", Scheme::StandardCoin, 2)]);
    draft.log = Some(Log::new("chain", 5, 50));
    let error = Session::setup(&Roster::new(draft).unwrap(), &identity(1), &backend()).unwrap_err();
    assert!(error.to_string().contains("it names a chain"), "{error}");
}

#[test]
fn collateral_that_could_judge_no_quote_is_refused_before_the_enclave_begins() {
    let mut draft = draft(&[1, 2, 3], 1, &[key("coin", Scheme::StandardCoin, 2)]);
    draft.policy = Policy::dcap(vec![[1; 32]], vec![TcbStatus::UpToDate], b"[]".into());
    let error = Session::setup(&Roster::new(draft).unwrap(), &identity(1), &backend()).unwrap_err();
    let cause = if cfg!(feature = "dcap") { "the list is empty" } else { "--features dcap" };
    assert!(error.to_string().contains(cause), "{error}");
}
