//! A signature by `dkls23-core` on secp256k1, among `t+1` signers. Its base oblivious transfers are done once, before
//! any timing, and its messages are never encoded or encrypted.

use std::time::Duration;

use dkls23_core::SignSession;
use dkls23_core::protocols::Parameters;
use dkls23_core::protocols::re_key::re_key;
use dkls23_core::protocols::signing::SignData;
use quorate_benches::{Side, timed};

/// Runs a phase for each signer, and counts the first one's time.
fn phase<S, T>(
    signers: impl IntoIterator<Item = S>,
    time: &mut Duration,
    work: impl Fn(usize, S) -> T,
) -> Vec<T> {
    let results: Vec<_> =
        signers.into_iter().enumerate().map(|(i, signer)| timed(|| work(i, signer))).collect();
    *time += results[0].1;
    results.into_iter().map(|(result, _)| result).collect()
}

pub fn side(t: u16) -> Side {
    // Members who do not sign cost the signers nothing, so none are made.
    let signers = u8::try_from(t + 1).unwrap();
    let parameters = Parameters { threshold: signers, share_count: signers };
    let secret = k256::Scalar::from(rand::random::<u128>());
    let parties = re_key::<k256::Secp256k1>(&parameters, b"benchmark", &secret, None, |_| String::new()).0;

    Box::new(move || {
        let (sign_id, message_hash): ([u8; 32], _) = rand::random();
        let (mut time, index) = (Duration::ZERO, |i: usize| parties[i].party_index);
        let started = phase(&parties, &mut time, |i, party| {
            let counterparties = (0..parties.len()).filter(|&other| other != i).map(index).collect();
            SignSession::new(party, SignData { sign_id: sign_id.into(), counterparties, message_hash })
                .unwrap()
        });
        let (mut sessions, sent): (Vec<_>, Vec<_>) = started.into_iter().unzip();

        let inbox =
            |i| Vec::from_iter(sent.iter().flatten().filter(|it| it.parties.receiver == index(i)).cloned());
        let inboxes: Vec<_> = (0..parties.len()).map(inbox).collect();
        let sent = phase(&mut sessions, &mut time, |i, session| session.phase2(&inboxes[i]).unwrap());

        let inbox =
            |i| Vec::from_iter(sent.iter().flatten().filter(|it| it.parties.receiver == index(i)).cloned());
        let inboxes: Vec<_> = (0..parties.len()).map(inbox).collect();
        let sent = phase(&mut sessions, &mut time, |i, session| session.phase3(&inboxes[i]).unwrap());

        // The last phase verifies the signature.
        phase(sessions.into_iter().take(1), &mut time, |_, session| session.phase4(&sent, true).unwrap());
        time
    })
}
