//! Interactive keys: the command makes them, hands them over and derives others. The library signs.

use quorate::signing::Outcome;
use quorate::testing::run_job;
use quorate::{Backend, Member, Sign};

use crate::harness::{Sandbox, enclave};

const KEYS: &str = "--faults 1 --key ed=split-signature-ed25519 --key btc=split-signature-bip340 \
                    --key eth=standard-signature-secp256k1,protocol=djnpo,digests=true";

#[test]
fn a_derived_key_is_printed_and_verifies_what_its_path_signed() {
    let sandbox = Sandbox::with_committee(KEYS);
    let backend = enclave().map_or_else(Backend::software, |image| Backend::sgx(image).unwrap());
    let members = [1, 2, 3].map(|id| Member::open(sandbox.path(&format!("net/{id}")), &backend).unwrap());
    sandbox.write("digest", [7; 32]);
    for (key, path, digits) in [("ed", "m", 64), ("btc", "m/0/7/tr", 64), ("eth", "m/0/7", 66)] {
        let job = |member: &Member| member.key::<Sign>(key)?.job(&[7; 32])?.path(&path.parse()?);
        let jobs = members.each_ref().map(|member| job(member).unwrap());
        let Outcome::Signed(signature) = run_job(&jobs).unwrap().0 else { panic!("{key}") };
        sandbox.write("sig", signature.as_bytes());

        let printed = sandbox.run(&format!("pubkey --committee net --key {key} --path {path}")).ok().line();
        assert_eq!((printed.len(), &printed), (digits, &hex::encode(jobs[0].public().raw())));
        let verify = format!("verify --committee net --key {key} --in digest --signature sig");
        sandbox.run(&format!("{verify} --path {path}")).ok();
        sandbox.run(&verify).exits(if path == "m" { 0 } else { 1 });
    }
    let address = |path| {
        sandbox.run(&format!("pubkey --committee net --key eth --format ethereum --path {path}")).ok().line()
    };
    assert!(address("m/0").len() == 42 && address("m/0") != address("m/1"));
    assert_eq!(sandbox.run("inspect net/committee.json --json").ok().json()["keys"][2]["protocol"], "djnpo");
    sandbox.run("check --dir net/1").ok();
}

#[test]
fn what_an_interactive_key_cannot_do_is_refused_with_the_cause() {
    let sandbox = Sandbox::with_committee(KEYS);
    let setup = "setup --local --members 3 --dir other --key k";
    for (line, cause) in [
        ("share --dir net/1 --key ed --in-hex 00 --out o", "several rounds"),
        ("pubkey --committee net --key ed --path m/0", "no derived keys"),
        ("pubkey --committee net --key btc --path m/0h", "hardened"),
        ("pubkey --committee net --key eth --path m/tr", "no Taproot outputs"),
        (&format!("{setup}=standard-signature-p256"), "needs a protocol"),
        (&format!("{setup}=split-signature-ed25519:4 --weights 2,2,2 --faults 2"), "cannot have weights"),
    ] {
        sandbox.run(line).exits(2).says(cause);
    }
    sandbox.run(&format!("{setup}=standard-signature-p256,protocol=djnpo")).ok().says("among 4 members");
}
