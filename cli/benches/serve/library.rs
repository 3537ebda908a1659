//! The same four members' work with no service around it: no HTTP, TLS, hex or log, and a thread for each core.

use std::ops::Range;
use std::sync::Mutex;

use quorate::signing::{Action, Outcome};
use quorate::{Backend, Ciphertext, Decrypt, Key, Member, Progress, Request, Share, Sign, Work};

use crate::cluster::{ALL, Cluster};
use crate::load::{Case, batch};

pub struct Keys {
    bls: Key<Sign>,
    frost: Key<Sign>,
    bids: Key<Decrypt>,
}

pub fn open(cluster: &Cluster) -> [Keys; 4] {
    ALL.map(|id| {
        let member = Member::open(cluster.sandbox.path(&format!("net/{id}")), &Backend::software()).unwrap();
        Keys {
            bls: member.key("bls").unwrap(),
            frost: member.key("frost").unwrap(),
            bids: member.key("bids").unwrap(),
        }
    })
}

pub fn run(members: &[Keys; 4], case: &Case, block: &[Vec<u8>], numbers: Range<u64>) {
    let numbers = Mutex::new(numbers);
    let next = || numbers.lock().unwrap().next();
    let work = || {
        while let Some(number) = next() {
            let ciphertexts = || batch(block, number).into_iter().map(|bytes| Ciphertext::new(b"", bytes));
            match case {
                Case::Bls => {
                    round(members.each_ref().map(|keys| keys.bls.request(&number.to_be_bytes()).unwrap()))
                }
                Case::Decrypt => {
                    round(members.each_ref().map(|keys| keys.bids.batch(ciphertexts()).unwrap()))
                }
                Case::Frost => job(members, number),
                Case::Ecdsa => panic!("ECDSA is not compared"),
            }
        }
    };
    let cores = std::thread::available_parallelism().unwrap().get();
    std::thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));
}

/// Each member makes its share, and the result from that and its neighbour's.
fn round<W: Work>(requests: [Request<W>; 4]) {
    let shares = requests.each_ref().map(|request| request.share().unwrap());
    for (place, request) in requests.iter().enumerate() {
        let mut collector = request.collector();
        collector.insert(shares[place].clone()).unwrap();
        let other = Share::from_bytes(&shares[place ^ 1].to_bytes()).unwrap();
        assert!(matches!(collector.add(other).unwrap(), Progress::Done(_)));
    }
}

/// One member coordinates, and all four approve and get the signature.
fn job(members: &[Keys; 4], number: u64) {
    let jobs = members.each_ref().map(|keys| keys.frost.job(&number.to_be_bytes()).unwrap());
    let (mut signers, lead) = (jobs.each_ref().map(|job| job.approve().unwrap()), &jobs[number as usize % 4]);
    let (leader, mut coordinator) = (lead.key().member().unwrap(), lead.coordinate());
    loop {
        match coordinator.poll().unwrap() {
            Action::Send { to, bytes } => {
                let signer = &mut signers[usize::from(to.get()) - 1];
                signer.receive(leader, &bytes).unwrap();
                if let Some(Action::Send { bytes, .. }) = signer.poll() {
                    coordinator.receive(to, &bytes).unwrap();
                }
            }
            action => return assert!(matches!(action, Action::Done(Outcome::Signed(_)))),
        }
    }
}
