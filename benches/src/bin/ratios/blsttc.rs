//! A round of `blsttc`'s threshold decryption. It cannot check a result, so it verifies each of the
//! quorum's shares. Its members' public keys are precomputed.

use blsttc::{Ciphertext, DecryptionShare, SecretKeySet};
use quorate_benches::{Side, timed};
use rand::seq::SliceRandom;

pub fn side(t: u16) -> Side {
    let t = usize::from(t);
    let set = SecretKeySet::random(t, &mut blsttc::rand::thread_rng());
    let public = set.public_keys();
    let mut members: Vec<_> =
        (0..=2 * t).map(|i| (i, set.secret_key_share(i), public.public_key_share(i))).collect();
    let (own, own_secret, own_key) = members.remove(t);
    Box::new(move || {
        let plaintext: [u8; 1024] = rand::random();
        let ciphertext = public.public_key().encrypt(plaintext);
        members.shuffle(&mut rand::rng());
        let wire: Vec<_> = members[..t]
            .iter()
            .map(|(_, secret, _)| secret.decrypt_share_no_verify(&ciphertext).to_bytes())
            .collect();
        let ciphertext = ciphertext.to_bytes();

        let (decrypted, time) = timed(|| {
            let ciphertext = Ciphertext::from_bytes(&ciphertext).unwrap();
            let mut shares = vec![(own, own_secret.decrypt_share(&ciphertext).unwrap(), &own_key)];
            std::hint::black_box(shares[0].1.to_bytes());
            for ((index, _, key), bytes) in members.iter().zip(&wire) {
                shares.push((*index, DecryptionShare::from_bytes(*bytes).unwrap(), key));
            }
            assert!(shares.iter().all(|(_, share, key)| key.verify_decryption_share(share, &ciphertext)));
            public.decrypt(shares.iter().map(|(index, share, _)| (*index, share)), &ciphertext).unwrap()
        });
        assert_eq!(decrypted, plaintext);
        time
    })
}
