//! Lists of bad inputs and shares, for tests to go through.

use curve25519_dalek::constants::X25519_LOW_ORDER_POINTS;
use quorate::testing::Dealer;
use quorate::{Flaw, Purpose, Rejection, Share, Variant};

use super::{BODY, Case, Item, MASKED, POINTS, RESPONSE, add_order, cases};

/// Ciphertexts that anyone can tell are malformed.
pub fn publicly_malformed(case: &Case) -> Vec<Item> {
    let (sound, other) = (case.item(1), case.item(2));
    let spoil = |flaw, change: &dyn Fn(&mut Vec<u8>)| sound.clone().spoiled(flaw, change);
    let mut items = vec![
        spoil(Flaw::Encoding, &Vec::clear),
        spoil(Flaw::Encoding, &|data| data.push(0)),
        spoil(Flaw::Encoding, &|data| data.truncate(data.len() - 1)),
        spoil(Flaw::Encoding, &|data| data[3] ^= 1),
        spoil(Flaw::Version, &|data| data[4] += 1),
        spoil(Flaw::Label, &|data| data[POINTS - 1] ^= 1),
        Item { label: b"chain 8".into(), ..spoil(Flaw::Label, &|_| ()) },
    ];
    if !case.is_tdh2() {
        for mut point in X25519_LOW_ORDER_POINTS.map(|point| point.0) {
            // X25519 ignores the top bit.
            for top in [0, 0x80] {
                point[31] |= top;
                items.push(spoil(Flaw::Encoding, &|data| data[POINTS..][..32].copy_from_slice(&point)));
            }
        }
        return items;
    }
    items.extend([case.sender(1).bad_proof(), case.sender(1).zero_exponent()]);
    items.push(spoil(Flaw::Encoding, &|data| add_order(&mut data[RESPONSE..])));
    items.push(Item { label: b"chain 8".into(), ..spoil(Flaw::Proof, &|data| data[POINTS - 1] = b'8') });
    // Each point, the response, the masked seed and the body, taken from another ciphertext.
    for field in
        (POINTS..=MASKED).step_by(32).map(|at| at..at + 32).chain(std::iter::once(BODY..sound.data.len()))
    {
        items.push(spoil(Flaw::Proof, &|data| {
            data[field.clone()].copy_from_slice(&other.data[field.clone()])
        }));
    }
    items.push(case.resized(9, [1], 0, 1).item(1).spoiled(Flaw::Proof, |_| ()));
    items
}

/// Shares of all members that are good for something else, and the part that differs.
pub fn strays(
    case: &Case,
    input: &[Item],
    epoch: &Dealer,
    committee: &Dealer,
) -> Vec<(Vec<Share>, Rejection)> {
    let (found, expected) = (epoch.committee().epoch(), case.committee().epoch());
    let other_form = Case { batch: !case.batch, ..case.clone() };
    let mut strays = vec![
        (case.shares(&case.input(2)), Rejection::OtherInput),
        (other_form.shares(&input[..1]), Rejection::OtherInput),
        (case.under(epoch).shares(input), Rejection::OtherEpoch { found, expected }),
        (case.under(committee).shares(input), Rejection::OtherCommittee),
    ];
    if case.batch {
        let reversed: Vec<Item> = input.iter().rev().cloned().collect();
        strays.push((case.shares(&reversed), Rejection::OtherInput));
    }
    if case.spec.scheme.purpose() == Purpose::Coin || case.decrypts() && case.batch {
        let mut relabelled = input.to_vec();
        relabelled[0].label.push(0);
        strays.push((case.shares(&relabelled), Rejection::OtherInput));
    }
    let sibling = |other: &Case| {
        other.spec.scheme == case.spec.scheme && other.spec != case.spec && other.batch == case.batch
    };
    // A single TDH2 ciphertext gets no share under another key.
    if (case.is(Variant::Common) || case.has_forensics()) && (case.batch || !case.is_tdh2()) {
        strays.extend(cases(sibling).map(|other| (other.shares(input), Rejection::OtherKey)));
    }
    strays
}
