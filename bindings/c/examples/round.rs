//! The Rust side of `make bench-go`.
//!
//! It takes a member's directory, a key, and files with the key's input and the other members' shares. For each
//! number on standard input it runs that many rounds, and prints the processor time that they took, in nanoseconds.

use std::error::Error;
use std::hint::black_box;
use std::{env, fs, io};

use cpu_time::ProcessTime;
use quorate::{Backend, Ciphertext, Coin, Decrypt, Member, Operation, Progress, Purpose, Share, Sign, Toss};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LABEL: &[u8] = b"bench";

fn serve<O: Operation>(member: &Member, key: &str, input: O::Input<'_>, shares: &[Vec<u8>]) -> Result<()> {
    let key = member.key::<O>(key)?;
    for line in io::stdin().lines() {
        let (rounds, start) = (line?.parse::<u32>()?, ProcessTime::now());
        for _ in 0..rounds {
            let request = key.request(input)?;
            let (own, mut collector) = (request.share()?, request.collector());
            black_box(own.to_bytes());
            collector.insert(own)?;
            for share in shares {
                collector.insert(Share::from_bytes(share)?)?;
            }
            let Progress::Done(done) = collector.poll()? else {
                return Err("a quorum gave no result".into());
            };
            black_box(done);
        }
        println!("{}", start.elapsed().as_nanos());
    }
    Ok(())
}

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let [directory, key, input, shares @ ..] = arguments.as_slice() else {
        return Err("usage: round DIRECTORY KEY INPUT SHARE...".into());
    };
    let (member, input) = (Member::open(directory, &Backend::software())?, fs::read(input)?);
    let shares = shares.iter().map(fs::read).collect::<io::Result<Vec<_>>>()?;
    match member.committee().keys().find(|spec| spec.name == *key).ok_or("no such key")?.scheme.purpose() {
        Purpose::Sign => serve::<Sign>(&member, key, &input, &shares),
        Purpose::Decrypt => serve::<Decrypt>(&member, key, Ciphertext::new(LABEL, &input), &shares),
        _ => serve::<Coin>(&member, key, Toss::new(LABEL, 7), &shares),
    }
}
