//! Signs a file under an interactive key, with all the members of a local committee in one process.
//!
//! ```sh
//! quorate setup --local --members 3 --key wallet=split-signature-bip340 --dir net
//! cargo run --example sign -- net wallet m/0/7/tr message.txt
//! ```
//!
//! The path `m` is the key itself. It prints the public key at that path and the signature, in hex, and an ECDSA
//! signature in DER too. Real members each run in a process of their own, and `docs/signing.md` says what more
//! they need: authenticated links, a clock, and their own rules for what to approve.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use quorate::signing::{Action, Job, KeyPath, Outcome};
use quorate::{Backend, Committee, Member, MemberId, Sign, Signature};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run() -> Result<()> {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [directory, key, path, file] = &arguments[..] else {
        return Err("usage: sign DIRECTORY KEY PATH FILE".into());
    };
    let (directory, path) = (Path::new(directory), path.parse::<KeyPath>()?);
    let (message, committee) = (read(Path::new(file))?, read(&directory.join("committee.json"))?);

    // Each member makes the job for itself. The same key, path and message give the same job.
    let mut jobs = BTreeMap::new();
    for id in Committee::from_json(&committee)?.members() {
        let member = Member::open(directory.join(id.to_string()), &Backend::software())?;
        jobs.insert(id, member.key::<Sign>(key)?.job(&message)?.path(&path)?);
    }

    // Any member may coordinate, and the others need not trust it.
    let (&leader, job) = jobs.first_key_value().ok_or("the committee has no members")?;
    let signature = coordinate(leader, job, &jobs)?;
    println!("key {}", hex::encode(job.public().raw()));
    println!("signature {}", hex::encode(signature.as_bytes()));
    if let Ok(der) = signature.to_der() {
        println!("der {}", hex::encode(der));
    }
    Ok(())
}

/// Has every member approve its job, and carries the messages between their signers and the leader's coordinator.
fn coordinate(leader: MemberId, job: &Job, jobs: &BTreeMap<MemberId, Job>) -> Result<Signature> {
    // Once a member has approved a message, it must treat that as signed.
    let mut signers = BTreeMap::new();
    for (&id, job) in jobs {
        signers.insert(id, job.approve()?);
    }

    // No message is lost here, so the coordinator never waits. Over a network, also `tick` it with the time.
    let mut coordinator = job.coordinate();
    loop {
        match coordinator.poll() {
            Some(Action::Send { to, bytes }) => {
                let signer = signers.get_mut(&to).ok_or("a message is for no member")?;
                signer.receive(leader, &bytes)?;
                while let Some(Action::Send { bytes, .. }) = signer.poll() {
                    coordinator.receive(to, &bytes)?;
                }
            }
            // A real member passes this to `Member::convict`. The job goes on without the culprit.
            Some(Action::Evidence(_)) => eprintln!("warning: an enclave has vouched for a wrong share"),
            // The coordinator gives out only a signature that the scheme's verifier has accepted.
            Some(Action::Done(Outcome::Signed(signature))) => return Ok(signature),
            _ => return Err("too few members could sign".into()),
        }
    }
}

fn read(path: &Path) -> Result<Vec<u8>> {
    Ok(fs::read(path).map_err(|error| format!("{}: {error}", path.display()))?)
}
