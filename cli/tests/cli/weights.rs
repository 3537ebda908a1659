//! Weights and stakes, from the flags and the roster to the results.

use serde_json::json;

use crate::harness::{Plan, Sandbox, agreed, finish};

/// A roster of members 1 to 4 with `faults = 3`, `top` before all else, and a further line for each member.
fn roster(sandbox: &Sandbox, name: &str, plan: Plan, top: &str, lines: [&str; 4]) {
    let mut text = format!("{top}\n{}", sandbox.roster(name, &Plan { faults: 3, ..plan }));
    for (id, line) in (1..).zip(lines) {
        text = text.replace(&format!("id = {id}\n"), &format!("id = {id}\n{line}\n"));
    }
    sandbox.write(name, text);
}

#[test]
fn a_local_committee_counts_weight_and_says_how_much_is_missing() {
    let sandbox = Sandbox::with_committee("--weights 3,3,2,2 --key votes=split-signature:n-t");
    let facts = sandbox.run("inspect net/committee.json --json").ok().json();
    assert_eq!([&facts["total_weight"], &facts["faults"], &facts["keys"][0]["quorum"]], [10, 3, 7]);
    assert_eq!([&facts["least_weight"][0]["to_break"], &facts["least_weight"][0]["to_stall"]], ["7", "4"]);
    sandbox.votes_work("net", [1, 3, 4]);
    let shares = sandbox.shares("net", "--key votes --in block", [1, 2]);
    let combine = format!("combine --committee net/committee.json --key votes --in block --out sig {shares}");
    sandbox.run(&combine).exits(3).says("6 of the 7").says("who weigh 1");
    let next = sandbox.run("roster next --from-dir net/1 --roster net/roster.toml").ok().line();
    assert_eq!(next.matches("weight = ").count(), 4);

    for (flags, words) in
        [("2,2,2", "one for each member"), ("1,1,5,1", "member 3"), ("1,0,1,1", "--weights")]
    {
        sandbox.run(&format!("setup --local --members 4 --dir other --weights {flags}")).exits(2).says(words);
    }
}

#[test]
fn stakes_become_weights_which_a_handover_changes() {
    let sandbox = Sandbox::new();
    let stakes = [
        "stake = \"32000000000000000000\"",
        "stake = \"29000000000000000000\"",
        "stake = \"28000000000000000000\"",
        "stake = 1_000",
    ];
    roster(&sandbox, "roster.toml", Plan::new(1..=4), "total_weight = 10", stakes);
    let facts = sandbox.run("inspect roster.toml --json").ok().json();
    assert_eq!([0, 1, 2, 3].map(|i| facts["members"][i]["weight"].clone()), [3, 3, 3, 1]);
    let votes = &facts["least_stake"][2];
    assert_eq!(
        [&votes["key"], &votes["to_break"], &votes["to_stall_percent"]],
        [&json!("votes"), &json!("57000000000000001000"), &json!(31.4)]
    );
    let shown = sandbox.run("inspect roster.toml").ok().line();
    assert!(
        shown.contains("to stall 28000000000000001000") && shown.contains("with a broken enclave 1000"),
        "{shown}"
    );

    let first = agreed(&finish((1..=4).map(|id| sandbox.setup(id))));
    sandbox.votes_work("e1", [2, 3, 4]);
    let plan = Plan { previous: Some(first), ..Plan::new(1..=4) };
    roster(&sandbox, "next.toml", plan, "", ["weight = 2", "weight = 3", "weight = 2", "weight = 3"]);
    let line =
        |id| format!("handover --roster next.toml --identity {id}.pem --from-dir e1/{id} --dir e2/{id}");
    let changes = sandbox.run(&format!("{} --dry-run", line(1))).ok().line();
    assert!(changes.contains("member 4's weight goes from 1 to 3"), "{changes}");
    agreed(&finish((1..=4).map(|id| sandbox.spawn(&line(id)))));
    sandbox.votes_work("e2", [1, 3, 4]);
}

#[test]
fn a_mistake_in_weights_or_stakes_names_its_line_and_what_to_change() {
    let (sandbox, total, five) = (Sandbox::new(), "total_weight = 10", "stake = 5");
    for (top, lines, words) in [
        ("", [five; 4], "total_weight = 100"),
        (total, [five, five, "", five], "has no `stake`"),
        (total, [five, five, "weight = 2", five], "remove one"),
        (total, [five, "stake = 0", five, five], "remove this member"),
        (total, [five, "stake = 1.5", five, five], "smallest unit"),
        (total, [five, "stake = \"1,500\"", five, five], "digits alone"),
        (total, [five, "stake = 32000000000000000000", five, five], "quotes"),
        (
            total,
            [five, "stake = \"300000000000000000000000000000000000000\"", five, five],
            "divide every stake",
        ),
        (total, [five, "stake = 10", five, five], "raise faults to 4"),
        ("total_weight = 3", [five; 4], "at least 4"),
        ("", ["weight = 4", "weight = 3", "weight = 3", ""], "raise faults to 4"),
        ("", ["weight = 0", "weight = 3", "weight = 3", "weight = 3"], "at least 1"),
    ] {
        roster(&sandbox, "roster.toml", Plan::new(1..=4), top, lines);
        let run = sandbox.run("inspect roster.toml");
        run.exits(2).says(words).says(if words.starts_with("total") { "roster.toml" } else { "line " });
    }
}
