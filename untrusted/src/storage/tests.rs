use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;

use tempfile::TempDir;

use super::room::Sizes;
use super::*;
use crate::testing::Dealer;
use crate::{Backend, Error, Evidence, Fingerprint, KeySpec, Member, MemberId, Quorum, Result, Scheme, Sign};

const FINGERPRINT: Fingerprint = Fingerprint::from_bytes([0xab; 32]);

fn names(directory: &Path) -> Vec<String> {
    let name = |path: &std::path::PathBuf| path.file_name().unwrap().to_str().unwrap().into();
    location::entries(directory).unwrap().iter().map(name).collect()
}

fn write(place: NewDirectory, sealed: &[u8]) -> Result<()> {
    place.publish(vec![(COMMITTEE_FILE.into(), b"{}"), (SEALED_FILE.into(), sealed)])
}

fn id(id: u16) -> MemberId {
    MemberId::new(id).unwrap()
}

/// Runs a test on a place that is absent, and on one that is an empty directory.
fn absent_and_empty(test: impl Fn(&Path, &Path, bool)) {
    for exists in [false, true] {
        let root = TempDir::new().unwrap();
        let path = root.path().join("epoch");
        exists.then(|| fs::create_dir(&path).unwrap());
        test(root.path(), &path, exists);
    }
}

#[test]
fn a_directory_appears_whole_and_private() {
    let root = TempDir::new().unwrap();
    let path = root.path().join("state/epoch");
    let mut place = NewDirectory::new(&path).unwrap();
    let secured = place.secure(FINGERPRINT, b"keys").unwrap().to_owned();
    assert_eq!(secured, root.path().join("state/epoch.abababab.sealed"));
    assert_eq!((secured_files(&path), path.exists()), (vec![secured], false));
    write(place, b"keys").unwrap();
    assert_eq!(names(&root.path().join("state")), ["epoch"]);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&path), mode(&path.join(SEALED_FILE))), (0o700, 0o600));
}

#[test]
fn a_second_run_into_one_place_is_refused_at_once_under_any_name_until_the_first_ends() {
    absent_and_empty(|root, path, _| {
        std::os::unix::fs::symlink(".", root.join("here")).unwrap();
        let first = NewDirectory::new(path).unwrap();
        let refused = |path: &Path| NewDirectory::new(path).unwrap_err().to_string().contains("another run");
        assert!(refused(path) && refused(&root.join("here/epoch/")));
        fs::create_dir_all(path).unwrap();
        assert!(refused(path));
        drop(first);
        write(NewDirectory::new(path).unwrap(), b"keys").unwrap();
    });
}

#[test]
fn a_lock_file_that_a_crash_left_stops_no_one() {
    let root = TempDir::new().unwrap();
    fs::write(root.path().join(".epoch.partial-lock"), "").unwrap();
    write(NewDirectory::new(root.path().join("epoch")).unwrap(), b"keys").unwrap();
    assert_eq!(names(root.path()), ["epoch"]);
}

#[test]
fn keys_that_appear_during_a_run_are_not_replaced() {
    absent_and_empty(|root, path, _| {
        let place = NewDirectory::new(path).unwrap();
        fs::create_dir_all(path).unwrap();
        fs::write(path.join(SEALED_FILE), "live").unwrap();
        assert!(write(place, b"late").unwrap_err().to_string().contains("already exists"));
        assert!(matches!(NewDirectory::new(path), Err(Error::File { .. })));
        assert_eq!(fs::read(path.join(SEALED_FILE)).unwrap(), b"live");
        assert_eq!((names(root), names(path)), (vec!["epoch".into()], vec![SEALED_FILE.into()]));
    });
}

#[test]
fn a_failed_write_leaves_only_the_secured_keys() {
    absent_and_empty(|root, path, exists| {
        let mut place = NewDirectory::new(path).unwrap();
        let secured = place.secure(FINGERPRINT, b"keys").unwrap().to_owned();
        place.publish(vec![("1/a".into(), b""), ("b".into(), b""), ("b".into(), b"again")]).unwrap_err();
        exists.then(|| fs::remove_dir(path).unwrap());
        assert_eq!(names(root), ["epoch.abababab.sealed"]);
        assert_eq!(fs::read(secured).unwrap(), b"keys");
    });
}

#[test]
fn a_run_that_stores_nothing_leaves_all_as_it_was() {
    let root = TempDir::new().unwrap();
    drop(NewDirectory::new(root.path().join("new/parents/epoch")).unwrap());
    assert!(names(root.path()).is_empty());

    let path = root.path().join("epoch");
    fs::create_dir(&path).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o750)).unwrap();
    let facts = || {
        path.metadata().map(|found| (found.ino(), found.mode(), names(&path), names(root.path()))).unwrap()
    };
    let before = facts();
    drop(NewDirectory::new(&path).unwrap());
    assert_eq!(facts(), before);
}

#[test]
fn a_name_too_long_for_the_secured_file_is_refused_beforehand() {
    let root = TempDir::new().unwrap();
    let secure = |len| {
        Some(NewDirectory::new(root.path().join("e".repeat(len))).ok()?.secure(FINGERPRINT, b"").is_ok())
    };
    let outcomes = Vec::from_iter((230..250).map(secure));
    assert!(outcomes.contains(&Some(true)) && outcomes.contains(&None) && !outcomes.contains(&Some(false)));
}

#[test]
fn an_empty_directory_is_filled_even_through_a_link() {
    let root = TempDir::new().unwrap();
    fs::create_dir(root.path().join("real")).unwrap();
    std::os::unix::fs::symlink("real", root.path().join("link")).unwrap();
    write(NewDirectory::new(root.path().join("link")).unwrap(), b"keys").unwrap();
    assert_eq!(names(&root.path().join("real")), [COMMITTEE_FILE, SEALED_FILE]);
}

#[test]
fn the_room_that_is_held_fits_the_real_files_of_every_scheme() {
    for (members, &scheme) in Scheme::ALL.iter().flat_map(|scheme| [(3, scheme), (24, scheme)]) {
        let key = |number| {
            let mut key = KeySpec::new(format!("{number:064}"), scheme, Quorum::new(2).unwrap());
            key.protocol = scheme.row().takes_protocol().then_some(crate::Protocol::Djnpo);
            key
        };
        let keys = [key(1), key(2)];
        let dealer = Dealer::new(1, u16::MAX - (members - 1)..=u16::MAX, 0, &keys).unwrap();
        let Sizes { committee, sealed } = Sizes::of(dealer.committee().signed().voters(), &keys);
        assert!(dealer.committee().to_json().len() <= committee, "{scheme}, {members} members");
        assert!(dealer.sealed(id(u16::MAX)).unwrap().len() + 560 <= sealed, "{scheme}");
    }
}

#[test]
fn erasing_overwrites_the_keys_and_spares_other_files() {
    let root = TempDir::new().unwrap();
    let path = root.path().join("epoch");
    write(NewDirectory::new(&path).unwrap(), b"keys").unwrap();
    fs::write(path.join("notes"), "mine").unwrap();
    fs::set_permissions(path.join(SEALED_FILE), Permissions::from_mode(0o400)).unwrap();
    // A second name is no backup if it goes too.
    fs::hard_link(path.join(SEALED_FILE), root.path().join(".epoch.partial-a")).unwrap();
    assert_eq!(Erasure::of_member(&path).unwrap().linked_elsewhere().count(), 0);
    let mut still_open = File::open(path.join(SEALED_FILE)).unwrap();
    erase_member(&path).unwrap();
    assert_eq!(names(&path), ["notes"]);
    let mut bytes = Vec::new();
    still_open.read_to_end(&mut bytes).unwrap();
    assert_eq!(bytes, [0; 4]);
}

#[test]
fn a_read_takes_its_limit_and_not_a_byte_more() {
    let read =
        |len, claimed| file::read_from(&vec![7; len][..], claimed, "it", 1024).map(|bytes| bytes.len()).ok();
    assert_eq!([read(1024, None), read(1024, Some(1024)), read(1024, Some(0))], [Some(1024); 3]);
    assert_eq!([read(1025, None), read(0, Some(1025)), read(1025, Some(0))], [None; 3]);
}

fn dealer(seed: u64) -> Dealer {
    let key = |name| KeySpec::new(name, Scheme::SplitSignature, Quorum::new(2).unwrap());
    Dealer::new(seed, 1..=3, 1, &[key("other"), key("votes")]).unwrap()
}

fn against_member_3(dealer: &Dealer, message: &[u8]) -> Evidence {
    let request = |member: Member| member.key::<Sign>("votes").unwrap().request(message).unwrap();
    let wrong = request(dealer.broken_member(id(3)).unwrap()).share().unwrap();
    request(dealer.member(id(1)).unwrap()).accuse(&wrong).unwrap()
}

fn counts_member_3(member: &Member, dealer: &Dealer) -> bool {
    let request = |member: &Member| member.key::<Sign>("other").unwrap().request(b"block").unwrap();
    request(member).verify(&request(&dealer.member(id(3)).unwrap()).share().unwrap()).is_ok()
}

fn stored_member(dealer: &Dealer, path: &Path) -> impl Fn() -> Member + use<> {
    NewDirectory::new(path)
        .unwrap()
        .write_member(dealer.committee(), &dealer.sealed(id(1)).unwrap())
        .unwrap();
    let path = path.to_owned();
    move || Member::open(&path, &Backend::software()).unwrap()
}

#[test]
fn a_conviction_outlasts_a_restart_in_one_file_and_covers_every_key() {
    let (root, dealer) = (TempDir::new().unwrap(), dealer(1));
    let open = stored_member(&dealer, &root.path().join("epoch"));
    let member = open();
    assert!(counts_member_3(&member, &dealer));
    for (member, message) in [(&member, b"a"), (&member, b"b")] {
        assert_eq!(member.convict(&against_member_3(&dealer, message)), Ok(id(3)));
    }
    open().convict(&against_member_3(&dealer, b"c")).unwrap();
    for member in [member, open()] {
        assert_eq!((member.convicted(), counts_member_3(&member, &dealer)), (vec![id(3)], false));
    }
    assert_eq!(names(&root.path().join("epoch.evidence")).len(), 1);
    assert_eq!(names(&root.path().join("epoch")), [COMMITTEE_FILE, SEALED_FILE]);
}

#[test]
fn evidence_that_does_not_verify_excludes_no_one_whether_it_is_given_or_found() {
    let (root, ours) = (TempDir::new().unwrap(), dealer(1));
    let open = stored_member(&ours, &root.path().join("epoch"));
    let (foreign, mut forged) =
        (against_member_3(&dealer(2), b"a"), against_member_3(&ours, b"a").to_bytes());
    let last_of_message = forged.len() - 2;
    forged[last_of_message] ^= 1;
    let (member, folder) = (open(), root.path().join("epoch.evidence"));
    assert!(
        member.convict(&foreign).is_err() && member.convict(&Evidence::from_bytes(&forged).unwrap()).is_err()
    );
    assert!(counts_member_3(&member, &ours) && !folder.exists());

    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("foreign.evidence"), foreign.to_bytes()).unwrap();
    fs::write(folder.join("forged.evidence"), forged).unwrap();
    let member = open();
    assert!(counts_member_3(&member, &ours) && member.convicted().is_empty());
    assert!(matches!(member.damaged_evidence(), [error] if error.to_string().contains("forged.evidence")));
}

#[test]
fn a_conviction_that_cannot_be_stored_still_holds_and_can_be_stored_later() {
    let (root, dealer) = (TempDir::new().unwrap(), dealer(1));
    let open = stored_member(&dealer, &root.path().join("epoch"));
    let (member, evidence, obstacle) =
        (open(), against_member_3(&dealer, b"a"), root.path().join("epoch.evidence"));
    fs::write(&obstacle, "").unwrap();
    assert!(member.convict(&evidence).unwrap_err().to_string().contains("epoch.evidence"));
    assert_eq!((member.convicted(), counts_member_3(&member, &dealer)), (vec![id(3)], false));
    fs::remove_file(obstacle).unwrap();
    member.convict(&evidence).unwrap();
    assert_eq!(open().convicted(), [id(3)]);
}

#[test]
fn a_run_file_that_a_crash_left_half_erased_opens_empty() {
    let root = TempDir::new().unwrap();
    let path = root.path().join("epoch.run");
    for (stored, given) in [(&[0, 0, 0][..], &[][..]), (&[0, 0, 1], &[0, 0, 1])] {
        fs::write(&path, stored).unwrap();
        assert_eq!(*RunFile::open(&path).unwrap().1, *given);
    }
}

#[test]
fn a_heavy_member_with_the_most_keys_opens_what_it_stored() {
    let key = |number| KeySpec::new(format!("key-{number}"), Scheme::StandardCoin, Quorum::new(34).unwrap());
    let keys = Vec::from_iter((0..crate::limits::KEYS).map(key));
    let (dealer, root) =
        (Dealer::weighted(1, [(1, 33), (2, 33), (3, 1)], 33, &keys).unwrap(), TempDir::new().unwrap());
    let sealed = dealer.sealed(id(1)).unwrap();
    assert!(sealed.len() > 64 << 10);
    fs::write(root.path().join(COMMITTEE_FILE), dealer.committee().to_json()).unwrap();
    fs::write(root.path().join(SEALED_FILE), &*sealed).unwrap();
    assert_eq!(Member::open(root.path(), &Backend::software()).unwrap().id(), id(1));
}
