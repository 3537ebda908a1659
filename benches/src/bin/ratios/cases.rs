//! What is compared with what.

use quorate::Scheme::{self, *};
use quorate_benches::{Mode, Side, side, spec};

use crate::rounds::{BATCH, named};
use crate::workers;

const EVERY_SIZE: &[u16] = &[1, 4, 16, 64];

pub struct Case {
    pub name: String,
    /// The values of `t` that it is measured at, unless others are asked for.
    pub sizes: &'static [u16],
    /// Our side at some `t`, and then the other in each of its settings. The fastest of those counts.
    pub sides: Box<dyn Fn(u16) -> Vec<Side>>,
}

/// Our round `ours` against `others`. Its name is `ours` and `suffix`.
fn case(ours: &'static str, suffix: &str, others: impl Fn(u16) -> Vec<Side> + 'static) -> Case {
    let sides = Box::new(move |t| [named(ours, t)].into_iter().chain(others(t)).collect());
    Case { name: format!("{ours}{suffix}"), sizes: sizes(ours), sides }
}

fn sizes(round: &str) -> &'static [u16] {
    match round.rsplit('-').next() {
        Some("batch") => &[16],
        Some("garbage" | "broken") => &[16, 64],
        _ => EVERY_SIZE,
    }
}

/// Against our own standard schemes, and against single rounds.
pub fn own() -> Vec<Case> {
    let against =
        |ours, scheme: Scheme, mode: Mode| case(ours, "", move |t| vec![side(&spec(scheme, t), mode)]);
    vec![
        against("common-encryption", StandardEncryption, Mode::OneByOne),
        against("common-signature", StandardSignature, Mode::OneByOne),
        against("common-coin", StandardCoin, Mode::OneByOne),
        against("split-encryption", StandardEncryption, Mode::OneByOne),
        against("split-signature", StandardSignature, Mode::OneByOne),
        against("split-coin", StandardCoin, Mode::OneByOne),
        against("split-coin-none", StandardCoin, Mode::OneByOne),
        against("split-encryption-batch", SplitEncryption, Mode::Singles(BATCH)),
        Case {
            sizes: &[16, 64],
            ..against("common-encryption-batch", CommonEncryption, Mode::Singles(BATCH))
        },
    ]
}

/// Against other libraries.
#[cfg(feature = "peers")]
pub fn peers() -> Vec<Case> {
    use crate::commonware::{self, Checking};

    let against = |ours, checking| case(ours, "/commonware", move |t| commonware::sides(t, checking).into());
    let baseline = |t| {
        let ours = side(&spec(StandardSignature, t), Mode::OneByOne);
        [ours].into_iter().chain(commonware::sides(t, Checking::EachShare)).collect()
    };
    let job = |name: &str, scheme, other: fn(u16) -> Side| {
        let sides = move |t| {
            let ours = quorate_benches::JobBench::new(scheme, t);
            vec![Box::new(move || ours.sign().values().sum()), other(t)]
        };
        Case { name: name.into(), sizes: &[6, 15], sides: Box::new(sides) }
    };
    vec![
        Case { name: "baseline/commonware".into(), sizes: EVERY_SIZE, sides: Box::new(baseline) },
        against("standard-signature", Checking::Result),
        against("split-signature", Checking::Result),
        against("common-signature", Checking::Result),
        against("common-signature-mac", Checking::Result),
        against("split-signature-garbage", Checking::UnderAttack),
        against("split-signature-broken", Checking::UnderAttack),
        case("split-encryption", "/blsttc", |t| vec![crate::blsttc::side(t)]),
        job("frost-ed25519/frost", SplitSignatureEd25519, crate::frost::side::<frost_ed25519::Ed25519Sha512>),
        job(
            "frost-bip340/frost",
            SplitSignatureBip340,
            crate::frost::side::<frost_secp256k1_tr::Secp256K1Sha256TR>,
        ),
        job("ecdsa-djnpo/dkls23", StandardSignatureSecp256k1, crate::dkls::side),
    ]
}

/// Against the same round at the base commit.
pub fn release() -> Vec<Case> {
    let rounds = [
        "standard-encryption",
        "split-encryption",
        "common-encryption",
        "standard-signature",
        "split-signature",
        "common-signature",
        "common-signature-mac",
        "standard-coin",
        "split-coin",
        "split-coin-none",
        "common-coin",
        "split-signature-garbage",
        "split-signature-broken",
        "split-encryption-batch",
        "common-encryption-batch",
    ];
    let case = |round: &'static str| Case {
        name: format!("{round}/release"),
        sizes: sizes(round),
        sides: Box::new(move |t| workers::sides(round, t)),
    };
    rounds.map(case).into()
}
