//! Times one member's round in an SGX enclave against the software back end: `sgx_overhead IMAGE`.
//!
//! A round is making a share, and collecting a quorum of them into the result, at t = 16. The back
//! ends take turns, so that a busy machine slows both alike.

use std::error::Error;
use std::time::{Duration, Instant};

use quorate::{
    Backend, Ciphertext, Coin, Decrypt, Key, KeySpec, Member, Operation, Progress, Purpose, Quorum, Scheme,
    Sign, Toss, setup,
};

const FAULTS: u16 = 16;
const ROUNDS: usize = 400;
const SCHEMES: [Scheme; 7] = [
    Scheme::CommonEncryption,
    Scheme::CommonSignature,
    Scheme::CommonCoin,
    Scheme::SplitEncryption,
    Scheme::SplitSignature,
    Scheme::SplitCoin,
    Scheme::SplitCoinBls,
];

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Round<'a> = Box<dyn Fn() -> Result<Duration> + 'a>;

/// A quorum of a new committee.
fn quorum(backend: &Backend) -> Result<Vec<Member>> {
    let quorum = Quorum::new(FAULTS + 1)?;
    let keys = SCHEMES.map(|scheme| KeySpec::new(scheme.name(), scheme, quorum));
    let local = setup::local(2 * FAULTS + 1, FAULTS, &keys, backend)?;
    let open = |member: &setup::LocalMember| {
        Ok(Member::from_sealed(local.committee.clone(), &member.sealed, backend)?)
    };
    local.members.iter().take(quorum.get().into()).map(open).collect()
}

fn round<'a, O: Operation>(members: &[Member], scheme: Scheme, input: O::Input<'a>) -> Result<Round<'a>> {
    let mut keys =
        members.iter().map(|member| member.key(scheme.name())).collect::<quorate::Result<Vec<Key<O>>>>()?;
    let own = keys.pop().ok_or("no members")?;
    let others = keys.iter().map(|key| key.request(input)?.share()).collect::<quorate::Result<Vec<_>>>()?;
    Ok(Box::new(move || {
        let (others, start) = (others.clone(), Instant::now());
        let request = own.request(input)?;
        let mut collector = request.collector();
        others.into_iter().try_for_each(|share| collector.insert(share))?;
        match collector.add(request.share()?)? {
            Progress::Done(_) => Ok(start.elapsed()),
            _ => Err("a quorum gave no result".into()),
        }
    }))
}

fn prepare<'a>(members: &[Member], scheme: Scheme, ciphertext: &'a mut Vec<u8>) -> Result<Round<'a>> {
    match scheme.purpose() {
        Purpose::Sign => round::<Sign>(members, scheme, &[7; 32]),
        Purpose::Decrypt => {
            let key: Key<Decrypt> = members.first().ok_or("no members")?.key(scheme.name())?;
            *ciphertext = key.public().encrypt(b"", &[7; 256])?;
            round::<Decrypt>(members, scheme, Ciphertext::new(b"", ciphertext))
        }
        _ => round::<Coin>(members, scheme, Toss::new(b"leader", 1)),
    }
}

fn median_micros(mut times: Vec<Duration>) -> f64 {
    times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1e6
}

fn main() -> Result<()> {
    let backend = Backend::sgx(std::env::args_os().nth(1).ok_or("usage: sgx_overhead IMAGE")?)?;
    let (plain, enclaved) = (quorum(&Backend::software())?, quorum(&backend)?);
    println!("| scheme | software, µs | {}, µs | ratio |\n|---|--:|--:|--:|", backend.kind());
    for scheme in SCHEMES {
        let (mut first, mut second) = (Vec::new(), Vec::new());
        let (software, sgx) =
            (prepare(&plain, scheme, &mut first)?, prepare(&enclaved, scheme, &mut second)?);
        let (software, sgx) =
            (0..ROUNDS).map(|_| Ok((software()?, sgx()?))).collect::<Result<(Vec<_>, Vec<_>)>>()?;
        let (software, sgx) = (median_micros(software), median_micros(sgx));
        println!("| `{scheme}` | {software:.0} | {sgx:.0} | {:.2} |", sgx / software);
    }
    Ok(())
}
