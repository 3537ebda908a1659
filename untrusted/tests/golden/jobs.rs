//! Interactive keys. Their signatures are random, so what is pinned is the keys that these verify under.

use std::fs;
use std::path::Path;

use quorate::signing::{Job, KeyPath, Outcome};
use quorate::testing::{Dealer, run_job};
use quorate::{KeySpec, Member, Scheme, Sign};

const MESSAGE: &[u8] = b"golden";

fn job(member: &Member, spec: &KeySpec) -> Job {
    let path = match spec.scheme {
        Scheme::SplitSignatureEd25519 => "m",
        Scheme::SplitSignatureBip340 => "m/0/7/tr",
        _ => "m/0/7",
    };
    member
        .key::<Sign>(&spec.name)
        .unwrap()
        .job(MESSAGE)
        .unwrap()
        .path(&path.parse::<KeyPath>().unwrap())
        .unwrap()
}

pub fn record(dealer: &Dealer, spec: &KeySpec, folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    // Member 1's enclave is broken, wherever that leaves evidence.
    let is_broken = |id: quorate::MemberId| id.get() == 1 && spec.has_forensics();
    let member = |id| if is_broken(id) { dealer.broken_member(id) } else { dealer.member(id) }.unwrap();
    let jobs: Vec<_> = dealer.committee().members().map(|id| job(&member(id), spec)).collect();
    let (Outcome::Signed(signature), evidence) = run_job(&jobs).unwrap() else { panic!("{}", spec.name) };
    let write = |file: &str, bytes: &[u8]| fs::write(folder.join(file), bytes).unwrap();
    write("public-key", &jobs[0].key().public().to_bytes());
    write("derived-key", &jobs[0].public().to_bytes());
    write("input", MESSAGE);
    write("result", signature.as_bytes());
    evidence.iter().for_each(|evidence| write("evidence", &evidence.to_bytes()));
}

pub fn check(members: &[Member], spec: &KeySpec, read: &dyn Fn(&str) -> Vec<u8>) {
    let jobs: Vec<_> = members.iter().map(|member| job(member, spec)).collect();
    assert_eq!(jobs[0].key().public().to_bytes(), read("public-key"));
    assert_eq!(jobs[0].public().to_bytes(), read("derived-key"));
    jobs[0].public().verify(&read("input"), &read("result")).unwrap();
    assert!(matches!(run_job(&jobs).unwrap().0, Outcome::Signed(_)), "{}", spec.name);
}
