//! From a broken enclave's share to a conviction that anyone can check.

use quorate::storage::NewDirectory;
use quorate::testing::Dealer;
use quorate::{
    Ciphertext, Coin, Decrypt, Forensics, KeySpec, Member, MemberId, Quorum, Scheme, Share, Sign, Toss,
};

use crate::harness::Sandbox;

fn share(member: &Member, key: &str, sandbox: &Sandbox) -> Share {
    match key {
        "sig" => member.key::<Sign>(key).unwrap().request(&sandbox.read("sig.in")).unwrap().share(),
        "coin" | "prf" => member.key::<Coin>(key).unwrap().request(Toss::new(b"", 1)).unwrap().share(),
        _ => {
            let ciphertext = sandbox.read(&format!("{key}.in"));
            member.key::<Decrypt>(key).unwrap().request(Ciphertext::new(b"", &ciphertext)).unwrap().share()
        }
    }
    .unwrap()
}

#[test]
fn a_broken_enclave_is_convicted_wherever_its_share_stands_and_a_forgery_convicts_no_one() {
    let spec = |name, scheme| KeySpec::new(name, scheme, Quorum::new(3).unwrap());
    let mut paper = spec("paper", Scheme::SplitEncryption);
    paper.forensics = Forensics::Combinatorial;
    let keys = [
        spec("sig", Scheme::SplitSignature),
        spec("coin", Scheme::SplitCoinBls),
        spec("prf", Scheme::SplitCoin),
        spec("enc", Scheme::SplitEncryption),
        paper,
    ];
    let dealer = Dealer::new(1, 1..=5, 2, &keys).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("c.json", dealer.committee().to_json());
    sandbox.write("other.json", Dealer::new(2, 1..=5, 2, &keys).unwrap().committee().to_json());
    sandbox.write("sig.in", "block");
    for key in ["enc", "paper"] {
        sandbox
            .run_with(
                &format!("encrypt --committee c.json --key {key} --in - --out {key}.in"),
                b"attack at dawn",
            )
            .ok();
    }

    for key in ["sig", "coin", "prf", "enc", "paper"] {
        let id = |id| MemberId::new(id).unwrap();
        let honest = |member| share(&dealer.member(id(member)).unwrap(), key, &sandbox);
        (3..=5).for_each(|member| sandbox.write(&member.to_string(), honest(member).to_bytes()));
        sandbox.write("broken", share(&dealer.broken_member(id(1)).unwrap(), key, &sandbox).to_bytes());
        sandbox.write("forged", dealer.forge(&honest(2)).unwrap().to_bytes());
        let input = if matches!(key, "coin" | "prf") { "--toss 1".into() } else { format!("--in {key}.in") };
        let combine = format!("combine --committee c.json --key {key} {input}");
        let expected = sandbox.run(&format!("{combine} --out - 3 4 5")).ok().stdout.clone();

        let file = format!("member-1-{key}-epoch-1.evidence");
        // Without proofs in shares, only a share that spoils a result comes under suspicion.
        let orders = [
            "broken forged 3 4 5",
            if key == "paper" { "3 broken 4 5 forged" } else { "3 4 5 forged broken" },
        ];
        for shares in orders {
            let run = sandbox.run(&format!("{combine} --out - --evidence-dir {key} {shares}"));
            run.ok().says("rejected broken: ").says("rejected forged: ").says("member 1 is convicted");
            assert_eq!((&run.stdout, sandbox.list(key)), (&expected, vec![file.clone()]));
        }

        let file = format!("{key}/{file}");
        assert!(
            sandbox
                .run(&format!("verify --committee c.json --evidence {file}"))
                .ok()
                .line()
                .contains("member 1")
        );
        assert_eq!(sandbox.run(&format!("inspect {file} --json")).ok().json()["kind"], "evidence");
        sandbox.run(&format!("verify --committee other.json --evidence {file}")).exits(1);
        let mut evidence = sandbox.read(&file);
        assert!(!evidence.windows(6).any(|window| window == b"attack"));
        sandbox.run_with("verify --committee c.json --evidence -", &evidence[..100]).exits(1);
        evidence[100] ^= 1;
        sandbox.run_with("verify --committee c.json --evidence -", &evidence).exits(1);
    }
}

/// Member 1's directory in `epoch`, and shares of `block`: wrong ones of member 3, and good ones of all.
fn member_with_a_broken_peer() -> (Sandbox, &'static str) {
    let keys = [KeySpec::new("sig", Scheme::SplitSignature, Quorum::new(2).unwrap())];
    let (dealer, id) = (Dealer::new(1, 1..=3, 1, &keys).unwrap(), |id| MemberId::new(id).unwrap());
    let sandbox = Sandbox::new();
    let place = NewDirectory::new(sandbox.path("state/epoch")).unwrap();
    place.write_member(dealer.committee(), &dealer.sealed(id(1)).unwrap()).unwrap();
    sandbox.write("3.sealed", dealer.sealed(id(3)).unwrap());
    sandbox.write("sig.in", "block");
    for member in 1..=3 {
        sandbox.write(
            &member.to_string(),
            share(&dealer.member(id(member)).unwrap(), "sig", &sandbox).to_bytes(),
        );
    }
    sandbox.write("broken", share(&dealer.broken_member(id(3)).unwrap(), "sig", &sandbox).to_bytes());
    (sandbox, "quorate combine --dir state/epoch --key sig --in sig.in --json")
}

#[test]
fn a_member_keeps_its_evidence_and_excludes_the_culprit_from_then_on() {
    let (sandbox, combine) = member_with_a_broken_peer();
    sandbox.script(&format!("{combine} 1 3")).ok();
    let report = sandbox.script(&format!("{combine} 1 broken")).exits(3).json();
    let file = report["rejected"][0]["evidence"].as_str().unwrap();
    sandbox.run(&format!("verify --committee state/epoch --evidence {file}")).ok();
    assert_eq!(sandbox.list("state"), ["epoch", "epoch.evidence"]);
    assert_eq!(sandbox.run("inspect state/epoch.evidence --json").ok().json()["kind"], "stored evidence");

    sandbox.script(&format!("{combine} 1 3")).exits(3).says("excluded").says(file);
    sandbox.script(&format!("{combine} --evidence-dir copy 1 2 broken")).ok().says("member 3 is convicted");
    assert_eq!(sandbox.read("copy/member-3-sig-epoch-1.evidence"), std::fs::read(file).unwrap());
    let check = sandbox.script("quorate check --dir state/epoch --json");
    assert_eq!(check.ok().says("convicts and excludes member 3").json()["convicted"], serde_json::json!([3]));

    let culprit = "mkdir own; cp state/epoch/committee.json own; cp 3.sealed own/keys.sealed
                   cp -R state/epoch.evidence own.evidence; quorate check --dir own";
    sandbox.script(culprit).exits(4).says("own enclave is convicted");

    std::fs::write(file, "damaged").unwrap();
    sandbox.script(&format!("{combine} 1 3")).ok().says("stored evidence is damaged").says(file);
}

#[test]
fn a_member_that_cannot_write_beside_its_directory_writes_inside_it_or_at_least_gives_the_result() {
    let (sandbox, combine) = member_with_a_broken_peer();
    let run = sandbox.unprivileged(&format!("chmod 555 state state/epoch; {combine} --out sig 1 2 broken"));
    run.ok().says("member 3 is convicted").says("not stored").says("--exclude 3");
    assert_eq!(sandbox.read("sig").len(), 48);

    sandbox.unprivileged(&format!("chmod 555 state; {combine} 1 2 broken")).ok();
    assert_eq!(sandbox.list("state/epoch"), ["committee.json", "epoch.evidence", "keys.sealed"]);
    sandbox.unprivileged(&format!("{combine} 1 3")).exits(3).says("excluded");
}
