//! Every scheme, from the input through `share` and `combine` to `verify`.

use crate::harness::Sandbox;

const VARIANTS: [&str; 3] = ["standard", "split", "common"];

fn flip_last_byte(sandbox: &Sandbox, from: &str, to: &str) {
    let mut bytes = sandbox.read(from);
    *bytes.last_mut().unwrap() ^= 1;
    sandbox.write(to, bytes);
}

#[test]
fn a_local_set_up_makes_one_working_key_of_each_base_scheme() {
    let sandbox = Sandbox::with_committee("");
    assert_eq!(sandbox.list("net")[..5], ["1", "2", "3", "4", "committee.json"]);
    let facts = sandbox.run("inspect net/committee.json --json").ok().json();
    let keys = facts["keys"].as_array().unwrap();
    assert_eq!((keys.len(), &facts["faults"]), (11, &1.into()));
    assert!(keys.iter().all(|key| key["name"] == key["scheme"] && key["quorum"] == 2));
    assert_eq!(
        sandbox.run("check --dir net/4").ok().line().lines().filter(|line| line.ends_with(" ok")).count(),
        11
    );
}

#[test]
fn a_file_is_decrypted_only_by_a_quorum_and_under_its_label() {
    let sandbox = Sandbox::with_committee("");
    let plaintext: Vec<u8> = (0..=255).cycle().take(70_000).collect();
    for variant in VARIANTS {
        let (key, file) = (format!("--key {variant}-encryption"), format!("{variant}.enc"));
        sandbox
            .run_with(
                &format!("encrypt --committee net/committee.json {key} --label bid --in - --out {file}"),
                &plaintext,
            )
            .ok();
        let subject = format!("{key} --label-hex 0x626964 --in {file}");
        let (first, second) = (sandbox.shares("net", &subject, [4]), sandbox.shares("net", &subject, [2]));
        let combine = format!("combine --dir net/1 {subject}");
        assert_eq!(sandbox.run(&format!("{combine} --out - {first} {second}")).ok().stdout, plaintext);
        sandbox
            .run(&format!("{combine} --out o {first} {first}"))
            .exits(3)
            .says("counts once")
            .says("1 of the 2");
        sandbox
            .run(&format!("share --dir net/1 {key} --in {file} --out o"))
            .exits(1)
            .says("Its label is `bid`");
        sandbox
            .run(&format!("combine --dir net/1 {key} --label other --in {file} --out o {first} {second}"))
            .exits(1);
        let publicly = sandbox
            .run(&format!("combine --committee net/committee.json {subject} --out - {first} {second}"));
        match variant {
            "common" => drop(publicly.exits(2).says("pass --dir")),
            _ => assert_eq!(publicly.ok().stdout, plaintext),
        }
        assert!(!sandbox.has("o"));
    }
}

#[test]
fn a_changed_ciphertext_is_malformed() {
    let sandbox = Sandbox::with_committee("");
    for variant in VARIANTS {
        let key = format!("--key {variant}-encryption");
        sandbox
            .run_with(&format!("encrypt --committee net/committee.json {key} --in - --out {variant}"), b"x")
            .ok();
        flip_last_byte(&sandbox, variant, "changed");
        // Only the enclave can tell that an HPKE body was changed.
        let last_step = match variant {
            "common" => format!("combine {}", sandbox.shares("net", &format!("{key} --in changed"), [1, 2])),
            _ => "share".into(),
        };
        sandbox
            .run(&format!("{last_step} --dir net/1 {key} --in changed --out o"))
            .exits(1)
            .says("changed: the ciphertext is malformed");
        assert!(!sandbox.has("o"));
    }
}

#[test]
fn every_quorum_gives_the_same_valid_signature() {
    let sandbox = Sandbox::with_committee("");
    sandbox.write("m", "message");
    for (variant, len) in VARIANTS.into_iter().zip([48, 48, 64]) {
        let subject = format!("--key {variant}-signature --in m");
        let sign = |members: [u16; 2]| {
            let shares = sandbox.shares("net", &subject, members);
            sandbox.run(&format!("combine --dir net/3 {subject} --out - {shares}")).ok().stdout.clone()
        };
        let signature = sign([1, 2]);
        assert_eq!((signature.len(), &signature), (len, &sign([4, 3])));
        let verify =
            format!("verify --committee net/committee.json --key {variant}-signature --signature - --in");
        sandbox.run_with(&format!("{verify} m"), &signature).ok();
        sandbox.run_with(&format!("{verify} net/committee.json"), &signature).exits(1);
        let with_line_end =
            sandbox.run_with(&format!("{verify} m"), &[&signature, b"\n".as_slice()].concat());
        with_line_end.exits(1).says(&format!("Expected {len} bytes, and found {} bytes", len + 1));
        sandbox.run_with(&format!("{verify} m"), hex::encode(&signature).as_bytes()).exits(1).says("not hex");
    }
}

#[test]
fn a_bls_key_prints_as_the_precompiles_take_it() {
    let sandbox = Sandbox::with_committee("--key g1=split-signature-g2 --key g2=split-coin-bls");
    for key in ["g1", "g2"] {
        let print = |format| {
            sandbox.run(&format!("pubkey --committee net --key {key} --format {format}")).ok().line()
        };
        let mut compressed = hex::decode(print("hex")).unwrap();
        compressed[0] &= 0x1f;
        let x: Vec<u8> = compressed.rchunks(48).flat_map(|number| [&[0; 16], number].concat()).collect();
        let point = hex::decode(print("eip2537").strip_prefix("0x").unwrap()).unwrap();
        assert_eq!(point[..point.len() / 2], x);
    }
}

#[test]
fn ecdsa_and_hybrid_signatures_come_in_their_standard_encodings() {
    let sandbox = Sandbox::with_committee(
        "--key der=common-signature-p256 --key eth=common-signature-secp256k1,digests=true \
         --key hybrid=common-signature-mldsa44-secp256k1",
    );
    sandbox.run("check --dir net/1").ok();
    sandbox.write("m", [7; 32]);
    sandbox.write("other", [8; 32]);
    for key in ["der", "eth", "hybrid"] {
        let shares = sandbox.shares("net", &format!("--key {key} --in m"), [2, 3]);
        sandbox.run(&format!("combine --dir net/1 --key {key} --in m --out {key} {shares}")).ok();
        let verify = format!("verify --committee net/committee.json --key {key} --signature {key} --in");
        sandbox.run(&format!("{verify} m")).ok();
        sandbox.run(&format!("{verify} other")).exits(1);
    }
    let der = sandbox.read("der");
    assert_eq!((der[0], usize::from(der[1]) + 2), (0x30, der.len()));
    assert_eq!((sandbox.read("eth").len(), sandbox.read("hybrid").len()), (65, 2420 + 64));
    sandbox.run("share --dir net/1 --key eth --in der --out o").exits(2).says("32-byte digests");
    let verify = |key, signature: &[u8]| {
        sandbox.run_with(&format!("verify --committee net --key {key} --in m --signature -"), signature)
    };
    let mut legacy = sandbox.read("eth");
    legacy[64] += 27;
    verify("eth", &legacy).exits(1).says("recovery id of 0 to 3").says(&format!("found {}", legacy[64]));
    verify("der", &[&der, b"\n".as_slice()].concat())
        .exits(1)
        .says("in DER with a low s")
        .says("nothing after it");
    let address = sandbox.run("pubkey --committee net --key eth --format ethereum").ok().line();
    assert_eq!(hex::decode(address.strip_prefix("0x").unwrap()).unwrap().len(), 20);
    sandbox.run("pubkey --committee net --key der --format ethereum").exits(2);
    let pem = sandbox.run("pubkey --committee net/committee.json --key der --format pem").ok().line();
    assert!(pem.starts_with("-----BEGIN PUBLIC KEY-----\nMFkwEwYHKoZIzj0CAQYIKoZIzj0DAQcDQgAE"), "{pem}");
}

#[test]
fn a_coin_depends_on_its_toss_alone_and_a_bls_coin_proves_itself() {
    let sandbox = Sandbox::with_committee("");
    for key in ["standard-coin", "split-coin", "common-coin", "standard-coin-bls", "split-coin-bls"] {
        let toss = |number: u64, members: [u16; 2], more: &str| {
            let subject = format!("--key {key} --label leader --toss {number}");
            let shares = sandbox.shares("net", &subject, members);
            sandbox.run(&format!("combine --dir net/1 {subject} --out - {more} {shares}")).ok().stdout.clone()
        };
        let proof_out = if key.ends_with("bls") { format!("--proof-out {key}") } else { String::new() };
        let coin = toss(7, [1, 2], &proof_out);
        assert_eq!((coin.len(), &coin), (32, &toss(7, [3, 4], "")));
        assert_ne!(coin, toss(u64::MAX, [1, 2], ""));
        if key.ends_with("bls") {
            let verify = format!(
                "verify --committee net/committee.json --key {key} --label leader --proof {key} --toss"
            );
            assert_eq!(sandbox.run(&format!("{verify} 7")).ok().line(), hex::encode(coin));
            sandbox.run(&format!("{verify} 8")).exits(1);
        }
    }
}

#[test]
fn each_bad_share_is_named_with_its_reason_and_the_good_ones_still_combine() {
    let sandbox = Sandbox::with_committee(
        "--key a=standard-coin --key b=split-coin --key c=split-coin-bls --key d=common-coin --key e=common-coin,approvals=mac \
         --key other=split-coin",
    );
    sandbox.write("junk", "not a share");
    let other_key = sandbox.shares("net", "--key other --toss 1", [3]);
    for key in ["a", "b", "c", "d", "e"] {
        let subject = format!("--key {key} --toss 1");
        let [one, two, four] = [1, 2, 4].map(|id| sandbox.shares("net", &subject, [id]));
        let other_toss = sandbox.shares("net", &format!("--key {key} --toss 2"), [3]);
        flip_last_byte(&sandbox, &two, "forged");
        let bad = format!("forged junk absent /dev/zero {other_toss} {other_key} {four}");
        let combine =
            format!("combine --dir net/1 {subject} --exclude 4 --evidence-dir evidence --json --out {key}");
        assert_eq!(sandbox.run(&format!("{combine} {bad} {one}")).exits(3).json()["outcome"], "waiting");

        let run = sandbox.run(&format!("{combine} {one} {bad} {two}"));
        run.ok()
            .says("rejected forged: share from member 2")
            .says("rejected junk: ")
            .says("rejected absent: ");
        run.says("rejected /dev/zero: is too large");
        run.says(&format!("rejected {other_toss}: share from member 3 is for another input"));
        run.says(&format!("rejected {other_key}: share from member 3 is for another key"));
        run.says(&format!("rejected {four}: share from member 4 is ignored"));
        let report = run.json();
        assert_eq!((&report["accepted"], &report["convicted"]), (&[1, 2].into(), &serde_json::json!([])));
        assert_eq!(
            (report["rejected"].as_array().unwrap().len(), &report["result"]),
            (7, &hex::encode(sandbox.read(key)).into())
        );
        assert!(!sandbox.has("evidence"));
    }
}

#[test]
fn a_script_needs_no_file_for_an_input_or_a_result_and_a_report_holds_no_plaintext() {
    let sandbox = Sandbox::with_committee("--key sig=split-signature --key enc=split-encryption");
    sandbox.write("m", "hi");
    let shares = [
        sandbox.shares("net", "--key sig --in m", [1]),
        sandbox.shares("net", "--key sig --in-hex 6869", [2]),
    ];
    let report = sandbox
        .run(&format!("combine --committee net --key sig --in-hex 0x6869 --json {}", shares.join(" ")));
    let signature = hex::decode(report.ok().json()["result"].as_str().unwrap()).unwrap();
    sandbox.run_with("verify --committee net --key sig --in-hex 6869 --signature -", &signature).ok();
    sandbox.run_with("verify --committee net --key sig --in-hex= --signature -", &signature).exits(1);

    let secret = hex::encode("attack at dawn");
    let ciphertext = sandbox.run(&format!("encrypt --committee net --key enc --in-hex {secret} --out -"));
    let subject = format!("--key enc --in-hex {}", hex::encode(&ciphertext.ok().stdout));
    let combine = format!("combine --committee net {subject} {}", sandbox.shares("net", &subject, [1, 2]));
    assert_eq!(sandbox.run(&format!("{combine} --out -")).ok().line(), "attack at dawn");
    let run = sandbox.run(&format!("{combine} --json"));
    assert_eq!((&run.ok().json()["outcome"], run.json()["result"].is_null()), (&"done".into(), true));
    assert!(![run.line(), run.stderr].iter().any(|text| text.contains(&secret) || text.contains("attack")));
}

#[test]
fn the_demo_runs_every_scheme_and_names_the_broken_enclaves() {
    let sandbox = Sandbox::new();
    let small = sandbox.run("demo").ok().line();
    assert!(
        small.contains("generated") && small.contains("common-coin") && small.contains("convicted member 1"),
        "{small}"
    );
    assert!(!small.contains('\\'), "{small}");
    let large = sandbox.run("demo --members 17 --broken 8").ok().line();
    assert!(large.contains("dealt") && large.matches("convicted members 1-8").count() == 6, "{large}");
    assert!(
        small.contains("split-signature-bip340") && small.contains("standard-signature-p256.djnpo"),
        "{small}"
    );
}
