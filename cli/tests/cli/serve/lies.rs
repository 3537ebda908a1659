//! A member that lies, floods or pries.

use std::time::{Duration, Instant};

use quorate::signing::Action;
use quorate::{Ciphertext, Decrypt, Evidence, MemberId, Sign};

use super::cluster::{Cluster, plaintext, signing};
use super::http::bytes;
use super::liar::Liar;

const HONEST: [u16; 3] = [1, 2, 3];
const REJECTED: &str = "rejected_frames_total{member=\"4\"}";

fn with_liar(keys: &str) -> (Cluster, Liar) {
    let mut cluster = Cluster::new(keys);
    cluster.launch(&HONEST, "--presignatures 0");
    let liar = Liar::join(&cluster);
    (cluster, liar)
}

fn convicted(cluster: &Cluster, id: u16) -> Vec<u16> {
    let verify = |entry: &serde_json::Value| {
        let member =
            Evidence::from_bytes(&bytes(&entry["evidence"])).unwrap().verify(&cluster.committee).unwrap();
        assert_eq!(entry["member"], member.get());
        member.get()
    };
    cluster.get(id, "/v1/evidence").ok()["evidence"].as_array().unwrap().iter().map(verify).collect()
}

/// Lets the liar sign until `is_over`.
fn lie(liar: &mut Liar, key: &str, message: &str, mut is_over: impl FnMut() -> bool) {
    let job = liar.member.key::<Sign>(key).unwrap().job(message.as_bytes()).unwrap();
    let (mut signer, began) = (job.approve().unwrap(), Instant::now());
    while began.elapsed().as_secs() < 120 {
        match liar.inbox.recv_timeout(Duration::from_millis(50)) {
            Ok((from, frame)) => drop(signer.receive(MemberId::new(from).unwrap(), &frame)),
            Err(_) if is_over() => return,
            Err(_) => {}
        }
        while let Some(Action::Send { to, bytes }) = signer.poll() {
            liar.send(to.get(), &bytes);
        }
    }
    panic!("the lie had no effect");
}

#[test]
#[cfg_attr(feature = "sgx", ignore = "needs the software back end")]
fn a_wrong_share_convicts_its_member_everywhere_and_for_good() {
    let (mut cluster, mut liar) = with_liar("");
    let wrong = liar.member.key::<Sign>("bls").unwrap().request(b"block 7").unwrap().share().unwrap();
    liar.send(1, &wrong.to_bytes());
    cluster.wait_until(1, "buffered_bytes", |bytes| bytes > 0.0);
    cluster.running.remove(&3);
    let mut first = cluster.begin(1, "bls/sign", &signing("block 7"));
    cluster.wait_until(1, "buffered_bytes", |bytes| bytes == 0.0);
    cluster.sign(&[2], "bls", "block 7");
    cluster.check("bls", "block 7", &first.reply());

    // Member 3 was away, and hears of it when it is back.
    cluster.launch(&[3], "");
    for id in HONEST {
        cluster.wait_until(id, "convicted_members", |convicted| convicted == 1.0);
        assert_eq!(convicted(&cluster, id), [4]);
    }
    cluster.running.clear();
    cluster.launch(&[2], "");
    assert_eq!(convicted(&cluster, 2), [4]);
    cluster.running.get_mut(&2).unwrap().wait_for("\"link_up\",\"member\":4");
    cluster.get(2, "/health").refuses(503, "1 of the 2");
}

#[test]
#[cfg_attr(feature = "sgx", ignore = "needs the software back end")]
fn frost_convicts_a_liar_and_signs_without_it() {
    let (cluster, mut liar) = with_liar("--key ed=split-signature-ed25519");
    let mut call = cluster.begin(1, "ed/sign", &signing("pay 10"));
    lie(&mut liar, "ed", "pay 10", || cluster.metric(1, "convicted_members") == 1.0);
    cluster.sign(&[2], "ed", "pay 10");
    cluster.check("ed", "pay 10", &call.reply());
    assert_eq!(convicted(&cluster, 1), [4]);
}

#[test]
#[cfg_attr(feature = "sgx", ignore = "needs the software back end")]
fn ecdsa_signs_past_a_liar_or_says_that_it_cannot() {
    let (cluster, mut liar) = with_liar("--key ecdsa=standard-signature-p256,protocol=djnpo");
    let mut ask = |message, ids: &[u16]| {
        let calls = Vec::from_iter(ids.iter().map(|&id| cluster.begin(id, "ecdsa/sign", &signing(message))));
        let replies = std::thread::spawn(|| Vec::from_iter(calls.into_iter().map(|mut http| http.reply())));
        lie(&mut liar, "ecdsa", message, || replies.is_finished());
        replies.join().unwrap()
    };
    ask("pay 10", &HONEST).iter().for_each(|reply| cluster.check("ecdsa", "pay 10", reply));

    // Now every set of three has the liar in it.
    let calls = [1, 2].map(|id| cluster.begin(id, "ecdsa/sign", &signing("pay 11")));
    let (sender, replies) = std::sync::mpsc::channel();
    for (mut http, sender) in calls.into_iter().zip(std::iter::repeat(sender)) {
        // The other call outlasts the test.
        std::thread::spawn(move || {
            let has_reply = std::io::BufRead::fill_buf(&mut http.0).is_ok_and(|bytes| !bytes.is_empty());
            has_reply.then(|| sender.send(http.reply()).is_ok())
        });
    }
    lie(&mut liar, "ecdsa", "pay 11", || {
        replies.try_recv().map(|reply| reply.refuses(502, "needs 3 honest signers")).is_ok()
    });
}

#[test]
#[cfg_attr(feature = "sgx", ignore = "needs the software back end")]
fn junk_forgeries_and_floods_convict_nobody_and_stay_within_the_limit() {
    let (mut cluster, mut liar) = with_liar("--key plain=standard-signature");
    let second = liar.dealer.member(MemberId::new(2).unwrap()).unwrap();
    let forged = liar
        .dealer
        .forge(&second.key::<Sign>("plain").unwrap().request(b"a").unwrap().share().unwrap())
        .unwrap();
    let junk: [&[u8]; 5] = [b"", b"QRwa\x01", b"QRsh\x01", b"QRev\x01", &forged.to_bytes()];
    let mut call = cluster.begin(1, "plain/sign", &signing("a"));
    junk.into_iter().for_each(|frame| liar.send(1, frame));
    cluster.wait_until(1, REJECTED, |rejected| rejected == 5.0);

    // Messages of 24 jobs that nobody has asked for.
    (0..24).for_each(|job| liar.send(1, &[&b"QRjb\x01"[..], &[job; 1 << 20]].concat()));
    liar.send(1, b"");
    cluster.wait_until(1, REJECTED, |rejected| rejected == 6.0);
    assert!((15 << 20..=16 << 20).contains(&(cluster.metric(1, "buffered_bytes") as u32)));

    cluster.sign(&[2], "plain", "a");
    cluster.check("plain", "a", &call.reply());
    assert_eq!(cluster.metric(1, "rejected_frames_total{member=\"2\"}"), 0.0);
    assert!(convicted(&cluster, 1).is_empty());

    liar.claim(1, (8 << 20) + 1);
    cluster.running.get_mut(&1).unwrap().wait_for("frame_too_large");
}

#[test]
#[cfg_attr(feature = "sgx", ignore = "needs the software back end")]
fn a_decryption_share_leaves_only_a_member_that_was_asked_for_one_that_wants_it() {
    let (cluster, mut liar) = with_liar("--key bids=split-encryption");
    let body = cluster.encrypt("bids", &["I bid 40"]);
    assert_eq!(cluster.ask(&[1, 2], "bids/decrypt", &body)["results"][0], plaintext("I bid 40"));
    // Links keep their order, so a signature's share marks the end of what came before it.
    let shares_so_far = |liar: &Liar, marker: &str| {
        cluster.sign(&HONEST, "bls", marker);
        let id = liar.member.key::<Sign>("bls").unwrap().request(marker.as_bytes()).unwrap().id();
        let (mut unmarked, mut senders) = (HONEST.to_vec(), Vec::new());
        while !unmarked.is_empty() {
            let (from, frame) = liar.inbox.recv_timeout(Duration::from_secs(120)).unwrap();
            match quorate::Share::from_bytes(&frame) {
                Ok(share) if share.request_id() == id => unmarked.retain(|&id| id != from),
                Ok(share) if share.scheme() == quorate::Scheme::SplitEncryption => senders.push(from),
                _ => {}
            }
        }
        senders.dedup();
        senders
    };
    assert_eq!(shares_so_far(&liar, "first"), [0; 0]);

    let (key, ciphertext) = (liar.member.key::<Decrypt>("bids").unwrap(), bytes(&body["ciphertexts"][0]));
    let share = key.batch([Ciphertext::new(b"bids", &ciphertext)]).unwrap().share().unwrap();
    for id in [1, 3] {
        liar.send(id, &[&b"QRwa\x01"[..], &[share.header().key], &share.header().input].concat());
        liar.send(id, b"");
        cluster.wait_until(id, REJECTED, |rejected| rejected == 1.0);
    }
    assert_eq!(shares_so_far(&liar, "second"), [1]);
}
