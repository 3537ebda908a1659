//! Writes what the C and Go tests cannot make themselves: a broken enclave's share, a hostile client's
//! ciphertext, and results from Rust to compare theirs with.
//!
//! The committee has four members and a key of every one-round scheme, named after it, with a quorum of three.

use std::error::Error;
use std::fs;
use std::num::NonZeroU64;
use std::path::PathBuf;

use quorate::setup::Identity;
use quorate::storage::NewDirectory;
use quorate::testing::{Dealer, malformed};
use quorate::{Coin, Decrypt, Flaw, Forensics, KeySpec, MemberId, Quorum, Scheme, Sign, Toss};

fn main() -> Result<(), Box<dyn Error>> {
    let root = PathBuf::from(std::env::args_os().nth(1).ok_or("name a directory")?);
    let quorum = Quorum::new(3)?;
    let mut keys: Vec<_> = Scheme::ALL
        .iter()
        .filter(|scheme| !scheme.is_interactive())
        .map(|&scheme| KeySpec::new(scheme.name(), scheme, quorum))
        .collect();
    let mut searching = KeySpec::new("combinatorial", Scheme::SplitSignature, quorum);
    searching.forensics = Forensics::Combinatorial;
    keys.push(searching);
    let dealer = Dealer::new(1, 1..=4, 1, &keys)?;
    let committee = dealer.committee();
    for id in committee.members() {
        NewDirectory::new(root.join(id.to_string()))?.write_member(committee, &dealer.sealed(id)?)?;
    }
    let write = |name: &str, bytes: &[u8]| fs::write(root.join(name), bytes);
    write("fingerprint", committee.fingerprint().as_bytes())?;
    write("identity.pem", Identity::from_seed(&[1; 32]).to_pem(None)?.as_bytes())?;

    let broken = dealer.broken_member(MemberId::new(4)?)?;
    for key in ["split-signature", "combinatorial"] {
        write(&format!("{key}.wrong"), &broken.key::<Sign>(key)?.request(b"block 7")?.share()?.to_bytes())?;
    }
    let public = committee.key::<Decrypt>("split-encryption")?.public().clone();
    write("ciphertext", &public.encrypt(b"chain 7", b"pay 10")?)?;
    write("ciphertext.seed", &malformed(&public, Flaw::Seed, &[7; 32], b"chain 7")?)?;

    let toss = Toss::new(b"chain 7", 7);
    let share = |id| dealer.member(id)?.key::<Coin>("split-coin-bls")?.request(toss)?.share();
    let shares = committee.members().map(share).collect::<Result<Vec<_>, _>>()?;
    let coin =
        committee.key::<Coin>("split-coin-bls")?.request(toss)?.try_combine(&shares)?.ok_or("no coin")?;
    write("coin", coin.as_bytes())?;
    write("coin.pick", &coin.pick(NonZeroU64::try_from(1_000_000)?).to_be_bytes())?;
    Ok(())
}
