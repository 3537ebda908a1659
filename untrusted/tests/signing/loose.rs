//! Keys that a committee makes on demand.

use std::collections::BTreeMap;

use quorate::loose::{Keyring, Making, Recipient, Record, Step, Terms, deal};
use quorate::setup::Local;
use quorate::storage::NewDirectory;
use quorate::testing::run_job;
use quorate::{Key, Result};
use quorate_common::internal::calls::loose::LooseCall;
use quorate_common::internal::calls::signing::{self as calls, MakeOffer, SigningCall, TakeStep};
use quorate_common::internal::calls::{Codec, payload};
use quorate_common::internal::loose::Deal;
use quorate_common::internal::ticket::Ticket;
use tempfile::TempDir;

use super::host::{assert_gone, task};
use super::*;

/// Where a message's kind lies, and that of a receipt.
const KIND: usize = 37;
const RECEIPT: u8 = 0xff;

pub fn directories(made: &Local) -> (TempDir, Vec<Member>) {
    let root = tempfile::tempdir().unwrap();
    NewDirectory::new(root.path()).unwrap().write_local(made).unwrap();
    let open = |id: MemberId| Member::open(root.path().join(id.to_string()), &Backend::software()).unwrap();
    let members = made.committee.members().map(open).collect();
    (root, members)
}

fn four() -> (TempDir, Vec<Member>) {
    directories(&quorate::setup::local(4, 1, &[spec(SECP256K1, 2)], &Backend::software()).unwrap())
}

fn ring(member: &Member) -> Keyring {
    Keyring::of(member).unwrap()
}

pub fn terms(holders: &[u16]) -> Terms {
    let mut terms = Terms::new(SECP256K1, Quorum::new(2).unwrap(), holders.iter().copied().map(id));
    terms.exportable = true;
    terms
}

/// Runs each member's making until all is quiet. `meddle` may change a message from a member, or drop it.
fn drive(
    members: &[Member],
    start: impl Fn(&Keyring) -> Result<Making>,
    meddle: impl Fn(u16, &mut Vec<u8>) -> bool,
) -> Vec<Option<Result<Record>>> {
    let mut makings = Vec::from_iter(members.iter().map(|member| start(&ring(member)).unwrap()));
    let (mut ends, mut is_busy) = (vec![None; members.len()], true);
    while std::mem::take(&mut is_busy) {
        for (place, from) in members.iter().map(Member::id).enumerate() {
            match makings[place].poll() {
                Ok(Some(Step::Send { to, bytes })) => {
                    let (mut bytes, to) =
                        (bytes.to_vec(), members.iter().position(|member| member.id() == to));
                    if let Some(to) = to.filter(|_| meddle(from.get(), &mut bytes)) {
                        makings[to].receive(from, &bytes).unwrap();
                    }
                    is_busy = true;
                }
                Ok(Some(Step::Done(record))) => ends[place] = Some(Ok(record)),
                Ok(_) => {}
                Err(error) => ends[place] = Some(Err(error)),
            }
        }
    }
    ends
}

fn agreed(members: &[Member], start: impl Fn(&Keyring) -> Result<Making>) -> Record {
    let ends = drive(members, start, |_, _| true);
    assert!(ends.iter().all(|end| *end == ends[0]), "{ends:?}");
    ends[0].clone().unwrap().unwrap()
}

pub fn generate(members: &[Member], terms: &Terms) -> Record {
    agreed(members, |ring| ring.generate(terms, b""))
}

pub fn signing_key(member: &Member, record: &Record) -> Key<Sign> {
    ring(member).key(record.id()).unwrap().signing_key().unwrap()
}

fn offers(members: &[Member]) -> BTreeMap<MemberId, Vec<u8>> {
    members.iter().map(|member| (member.id(), ring(member).offer().unwrap())).collect()
}

fn import(members: &[Member], terms: &Terms, secret: &[u8; 32]) -> Record {
    let (record, deal) = deal(members[0].committee(), terms, secret, &offers(members)).unwrap();
    assert_eq!(agreed(members, |ring| ring.import(&deal)), record);
    // A repeat needs no offer.
    agreed(members, |ring| ring.import(&deal))
}

fn parcels(members: &[Member], record: &Record, recipient: &Recipient) -> Vec<Vec<u8>> {
    members
        .iter()
        .map(|member| ring(member).key(record.id()).unwrap().export(&recipient.public()).unwrap())
        .collect()
}

#[test]
fn any_holders_generate_a_key_that_signs_and_that_a_quorum_can_export() {
    let (_root, members) = four();
    for scheme in [SECP256K1, P256] {
        let (mut terms, recipient) = (terms(&[2, 3, 4]), Recipient::from_seed(&[1; 32]));
        terms.scheme = scheme;
        let record = generate(&members[1..], &terms);
        let jobs = [3, 1].map(|place| signing_key(&members[place], &record).job(MESSAGE).unwrap());
        assert!(matches!(run_job(&jobs).unwrap().0, quorate::signing::Outcome::Signed(_)));
        assert_eq!(jobs[0].public().raw(), record.public);

        let secret = recipient.open(record.id(), &parcels(&members[2..], &record, &recipient)).unwrap();
        assert_eq!(import(&members[1..], &terms, &secret).public, record.public);
        assert_says(ring(&members[0]).generate(&terms, b""), "member 1 is not one of its holders");
    }
}

#[test]
fn a_key_is_reported_only_once_a_quorum_and_t_more_have_signed_for_it() {
    let (_root, members) = four();
    let reports = |meddle: &dyn Fn(u16, &mut Vec<u8>) -> bool| {
        let meddle = |from, bytes: &mut Vec<u8>| bytes[KIND] != RECEIPT || meddle(from, bytes);
        Vec::from_iter(
            drive(&members, |ring| ring.generate(&terms(&[1, 2, 3, 4]), b""), meddle)
                .iter()
                .map(Option::is_some),
        )
    };
    assert_eq!(reports(&|from, _| from != 4), [true; 4]);
    assert_eq!(reports(&|from, _| from <= 2), [false, false, true, true]);
    let forge = |from, bytes: &mut Vec<u8>| {
        *bytes.last_mut().unwrap() ^= u8::from(from > 2);
        true
    };
    assert_eq!(reports(&forge), [false, false, true, true]);
}

#[test]
fn a_holder_whose_disk_fails_gives_no_receipt() {
    let (root, members) = four();
    std::fs::write(root.path().join("3/loose"), "").unwrap();
    let ends = drive(&members[..3], |ring| ring.generate(&terms(&[1, 2, 3]), b""), |_, _| true);
    assert!(matches!(ends[..], [None, None, Some(Err(_))]), "{ends:?}");
}

#[test]
fn a_changed_offer_or_letter_ends_a_generation() {
    let (_root, members) = four();
    for (round, cause) in
        [(0, "member 2 did not sign its offer"), (3, "member 2's letter is missing, or does not open")]
    {
        let meddle = |from, bytes: &mut Vec<u8>| {
            bytes[KIND + 1] ^= u8::from((from, bytes[KIND]) == (2, round));
            true
        };
        let ends = drive(&members[..3], |ring| ring.generate(&terms(&[1, 2, 3]), b""), meddle);
        assert_says(ends[0].clone().unwrap(), cause);
    }
    assert_eq!(ring(&members[0]).ids().unwrap(), []);
}

#[test]
fn terms_that_t_members_could_break_or_block_are_refused() {
    let (_root, members) = four();
    let refuses = |change: &dyn Fn(&mut Terms), cause| {
        let mut terms = terms(&[1, 2, 3]);
        change(&mut terms);
        assert_says(ring(&members[0]).generate(&terms, b""), cause);
    };
    refuses(&|terms| terms.quorum = Quorum::new(1).unwrap(), "at least 2");
    refuses(&|terms| terms.quorum = Quorum::new(3).unwrap(), "quorum plus t");
    refuses(&|terms| terms.holders.extend([id(5)]), "holder 5 is not a member");
    refuses(&|terms| terms.scheme = BIP340, "only shared ECDSA");
    refuses(&|terms| terms.protocol = Protocol::Djnpo, "dkls or cggmp");
}

#[test]
fn an_owner_deals_only_to_signed_offers_and_a_holder_takes_only_a_share_that_fits() {
    let (_root, members) = four();
    let (committee, terms, three) = (members[0].committee(), terms(&[1, 2, 3]), &members[..3]);
    let mut swapped = offers(three);
    swapped.insert(id(1), ring(&members[3]).offer().unwrap());
    assert_says(deal(committee, &terms, &[1; 32], &swapped), "member 1 did not sign its offer");
    assert_says(deal(committee, &terms, &[0xff; 32], &offers(three)), "not below the curve's order");

    let (_, bytes) = deal(committee, &terms, &[1; 32], &offers(three)).unwrap();
    let changed = |change: &dyn Fn(&mut Deal<'_>)| {
        let mut deal = Deal::from_bytes("deal", &bytes[5..]).unwrap();
        change(&mut deal);
        [&bytes[..5], &deal.to_bytes()].concat()
    };
    assert_says(
        ring(&members[0]).import(&changed(&|deal| deal.commitments.push(deal.commitments[0]))),
        "as many points",
    );
    assert_says(ring(&members[0]).import(&changed(&|deal| deal.terms.digests = true)), "does not open");
    assert_says(ring(&members[0]).import(&bytes), "each serves once");

    // The right label around a wrong share.
    let mut deal = Deal::from_bytes("deal", &bytes[5..]).unwrap();
    let (record, offer) =
        (deal.record(committee.signed()).unwrap(), deal.ticket.offers[&id(2)][..32].to_vec());
    let wrong = quorate::PublicKey::<quorate::Decrypt>::from_raw(Scheme::CommonEncryption, &offer).unwrap();
    deal.shares.insert(id(2), wrong.encrypt(record.id().as_bytes(), &[1; 32]).unwrap().into());
    assert_says(
        ring(&members[1]).import(&[&bytes[..5], &deal.to_bytes()].concat()),
        "does not fit the commitments",
    );
}

#[test]
fn a_sum_is_exportable_only_if_both_keys_are() {
    let (_root, members) = four();
    let (three, mut kept, recipient) = (&members[..3], terms(&[1, 2, 3]), Recipient::from_seed(&[1; 32]));
    let [one, two] = [1, 2].map(|byte| import(three, &kept, &[byte; 32]));
    let sum = agreed(three, |ring| ring.add(one.id(), two.id()));
    assert_eq!(agreed(three, |ring| ring.add(two.id(), one.id())), sum);
    assert_eq!(*recipient.open(sum.id(), &parcels(three, &sum, &recipient)).unwrap(), [3; 32]);

    kept.exportable = false;
    let secret = generate(three, &kept);
    let sum = agreed(three, |ring| ring.add(one.id(), secret.id()));
    assert_says(ring(&members[0]).key(sum.id()).unwrap().export(&recipient.public()), "not made exportable");
    assert_says(
        ring(&members[0]).add(one.id(), generate(&members, &terms(&[1, 2, 3, 4])).id()),
        "the same scheme",
    );
}

#[test]
fn a_recipient_sets_wrong_parcels_aside() {
    let (_root, members) = four();
    let (record, recipient) =
        (import(&members, &terms(&[1, 2, 3, 4]), &[9; 32]), Recipient::from_seed(&[1; 32]));
    let mut all = parcels(&members, &record, &recipient);
    all[0] = parcels(&members[..1], &record, &Recipient::from_seed(&[2; 32])).remove(0);
    all[1] = all[2].clone();
    assert_says(
        recipient.open(record.id(), &all[..3]),
        "1 holders' parcels hold, and it takes 2; wrong or for another recipient: [1]",
    );
    assert_eq!(*recipient.open(record.id(), &all).unwrap(), [9; 32]);
    assert_says(recipient.open(members[0].committee().fingerprint(), &all), "none of these");
}

#[test]
fn an_enclave_takes_only_its_own_loose_shares_and_keeps_each_keys_offers_apart() {
    let (root, members) = four();
    let [one, two] = [1, 2].map(|byte| import(&members[..3], &terms(&[1, 2, 3]), &[byte; 32]));
    let file = |name: String| std::fs::read(root.path().join(name)).unwrap();
    let share = |member: usize, record: &Record| file(format!("{member}/loose/{}.sealed", record.id()));
    let call = |member: usize, call: LooseCall<'_>| {
        payload(&members[member - 1].call(&call.to_bytes()).unwrap()).map(|mut reply| reply.rest().to_vec())
    };
    assert_says(
        call(1, LooseCall::Export((file("1/keys.sealed".into()).into(), [9; 32]))),
        "sealed loose key",
    );
    assert_says(call(1, LooseCall::Describe(share(2, &one).into())), "another member");

    let sign =
        |member, record, signing| call(member, LooseCall::Sign((share(member, record).into(), signing)));
    let offer = |member, record| {
        sign(member, record, SigningCall::Offer(MakeOffer { coordinator: id(1), key: 0 })).unwrap()
    };
    let ticket = Ticket { offers: [(id(1), offer(1, &one).into()), (id(2), offer(2, &two).into())].into() };
    let step = calls::Step::Start((task(Some(MESSAGE)), ticket));
    assert_gone(sign(1, &two, SigningCall::Step(TakeStep { coordinator: id(1), step })));
}

#[test]
fn deleting_erases_a_share_and_what_a_crash_left_of_it() {
    let (root, members) = four();
    let (record, directory) = (import(&members[..3], &terms(&[1, 2, 3]), &[1; 32]), root.path().join("1"));
    std::fs::write(directory.join(format!("loose/.{}.partial-x", record.id())), "share").unwrap();
    assert_says(quorate::storage::erase_member(&directory), "export or delete each first");
    assert!(ring(&members[0]).delete(record.id()).unwrap());
    assert_eq!(std::fs::read_dir(directory.join("loose")).unwrap().count(), 0);
    quorate::storage::erase_member(&directory).unwrap();
    assert!(!directory.exists());
}
