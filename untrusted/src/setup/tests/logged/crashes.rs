//! Members who crash, or whose run file is put back.

use std::collections::BTreeSet;

use super::{FOUR, assert_safe, assert_sound, first_epoch, left_out, next_epoch};
use crate::Backend;
use crate::setup::log::Run;
use crate::setup::log::entry::Kind;
use crate::setup::tests::chain::{Crash, Scenario};
use crate::setup::tests::{cheap_keys, draft, id, identity, results};

#[test]
fn a_member_that_crashes_before_during_or_after_any_write_resumes_and_never_contradicts_itself() {
    let (old, before) = first_epoch(cheap_keys(2));
    let scenario = || {
        let mut scenario = Scenario::new(0, next_epoch()).after(&old);
        // The run then cannot succeed without the member.
        scenario.draft.absent = 0;
        scenario
    };
    let calm = scenario().run();
    // One who stays, one who leaves and one who joins.
    for member in [1, 4, 5] {
        let writes = calm.nodes[&id(member)].writes;
        assert!(writes > 0, "member {member} saves nothing");
        for write in 0..writes {
            for crash in [Crash::Before, Crash::Torn, Crash::After] {
                println!("member {member}, write {write}: {crash:?}");
                let chain = Scenario { crashes: [((member, write), crash)].into(), ..scenario() }.run();
                assert_eq!((assert_sound(&chain), chain.nodes[&id(member)].restarts), (before.clone(), 1));
                for kind in Kind::ALL {
                    assert!(chain.posted(id(member), kind).collect::<BTreeSet<_>>().len() <= 1, "{kind:?}");
                }
            }
        }
    }
}

#[test]
fn a_run_survives_every_member_crashing_after_every_write() {
    let (old, before) = first_epoch(cheap_keys(2));
    let crashes =
        (1..=5).flat_map(|member| (0..20).map(move |write| ((member, write), Crash::After))).collect();
    let chain = Scenario { crashes, ..Scenario::new(0, next_epoch()).after(&old) }.run();
    assert_eq!((assert_sound(&chain), left_out(&chain)), (before, vec![]));
}

#[test]
fn a_run_file_that_is_put_back_leaks_nothing_and_harms_no_other_member() {
    let (old, before) = first_epoch(cheap_keys(2));
    let scenario = || Scenario::new(0, next_epoch()).after(&old);
    let writes = scenario().run().nodes[&id(1)].writes;
    assert!(writes > 0);
    for write in 0..writes {
        for kept in BTreeSet::from([0, 1, write]) {
            println!("after write {write}, back to {kept}");
            let chain =
                Scenario { crashes: [((1, write), Crash::RolledBack(kept))].into(), ..scenario() }.run();
            assert_safe(&chain);
            assert_eq!(results(&chain.members()), before);
            assert!([2, 3, 5].iter().all(|&member| chain.nodes[&id(member)].sealed.is_some()));
            // Its first three writes end with its deal. Until it reports, its seed is all that it needs.
            assert!(kept == 0 || write >= 3 || chain.nodes[&id(1)].sealed.is_some());
        }
    }
}

#[test]
fn a_run_file_of_another_member_or_roster_or_of_no_run_is_refused() {
    let mut scenario = Scenario::new(0, draft(FOUR, 1, cheap_keys(2)[..1].into()));
    let chain = scenario.run();
    let resume = |scenario: &Scenario<'_>, member, file: &[u8]| {
        Run::setup(scenario.ledger().roster(), &identity(id(member)), &Backend::software(), file).map(drop)
    };
    let file = chain.nodes[&id(1)].files.last().unwrap();
    (0..file.len()).step_by(97).for_each(|len| resume(&scenario, 1, &file[..len]).unwrap());
    assert!(resume(&scenario, 2, file).unwrap_err().to_string().contains("another roster or member"));
    assert!(resume(&scenario, 1, b"something else").unwrap_err().to_string().contains("run file"));
    scenario.draft.name = "another".into();
    assert!(resume(&scenario, 1, file).unwrap_err().to_string().contains("another roster or member"));
}
