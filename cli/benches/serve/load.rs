//! The requests, and a caller that keeps some of them open at each member.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Instant;

use quorate::Decrypt;

use crate::cluster::{Cluster, TOKEN};

/// The ciphertexts in one request.
const BATCH: usize = 64;

pub enum Case {
    Bls,
    Frost,
    Decrypt,
    Ecdsa,
}

pub fn block(cluster: &Cluster) -> Vec<Vec<u8>> {
    let key = cluster.committee.key::<Decrypt>("bids").unwrap();
    (0..BATCH).map(|_| key.public().encrypt(b"", &[7; 100]).unwrap()).collect()
}

/// All of `block`, in an order of this number's own. So no two requests are the same.
pub fn batch(block: &[Vec<u8>], mut number: u64) -> Vec<&[u8]> {
    let mut batch = Vec::from_iter(block.iter().map(Vec::as_slice));
    for pair in batch.chunks_exact_mut(2) {
        pair.rotate_left((number % 2) as usize);
        number /= 2;
    }
    batch
}

impl Case {
    /// The call, and its body's fields.
    pub fn call(&self, block: &[Vec<u8>], number: u64) -> (&'static str, String) {
        let message = format!("\"message\":\"{number:016x}\"");
        match self {
            Self::Bls => ("bls/sign", message),
            Self::Frost => ("frost/sign", message),
            Self::Ecdsa => ("ecdsa/sign", message),
            Self::Decrypt => {
                let digits = Vec::from_iter(batch(block, number).into_iter().map(hex::encode));
                ("bids/decrypt", format!("\"ciphertexts\":[\"{}\"]", digits.join("\",\"")))
            }
        }
    }
}

/// Asks each of `ids` for each number, with `window` requests open. Gives the milliseconds until all had answered.
pub fn run(
    cluster: &Cluster,
    ids: &[u16],
    mut numbers: Range<u64>,
    window: usize,
    call: impl Fn(u64) -> (&'static str, String),
) -> Vec<f64> {
    let connect = |_| Vec::from_iter(ids.iter().map(|&id| cluster.connect(id)));
    let (mut idle, mut open, mut times) =
        (Vec::from_iter((0..window).map(connect)), VecDeque::new(), Vec::new());
    loop {
        while let Some((mut links, number)) = idle.pop().and_then(|links| Some((links, numbers.next()?))) {
            let (call, fields) = call(number);
            let (line, body) =
                (format!("POST /v1/keys/{call}"), format!("{{{fields},\"timeout_ms\":120000}}"));
            let began = Instant::now();
            links.iter_mut().for_each(|http| _ = http.send(&line, TOKEN, &body));
            open.push_back((links, began));
        }
        let Some((mut links, began)) = open.pop_front() else { return times };
        for reply in links.iter_mut().map(|http| http.reply()) {
            assert!(reply.status == 200 && !reply.text.contains("flaw"), "{reply:?}");
        }
        times.push(began.elapsed().as_secs_f64() * 1e3);
        idle.push(links);
    }
}
