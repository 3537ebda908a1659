//! The slowest protocol, which needs primes first and long rounds.

use quorate::{Backend, Member};

use super::cluster::{Cluster, signing};

#[path = "../../../../untrusted/tests/signing/primes.rs"]
mod primes;

#[test]
#[ignore = "needs a few minutes"]
fn members_open_their_stored_primes_and_sign() {
    let mut cluster = Cluster::new("--key slow=standard-signature-p256,protocol=cggmp");
    for id in [1, 2] {
        let member = Member::open(cluster.sandbox.path(&format!("net/{id}")), &Backend::software()).unwrap();
        member.prepare(Some(&primes::sealed(&member))).unwrap();
    }
    cluster.launch(&[1, 2], "--presignatures 0");
    cluster.settle();
    let mut body = signing("pay 10");
    body["timeout_ms"] = 290_000.into();
    let calls = [1, 2].map(|id| cluster.begin(id, "slow/sign", &body));
    calls.into_iter().for_each(|mut http| cluster.check("slow", "pay 10", &http.reply()));
}
