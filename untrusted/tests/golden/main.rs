//! Files that a release wrote, which every later one must open. `README.md` beside this lists them.
#![allow(clippy::expect_used, clippy::indexing_slicing, clippy::panic, clippy::unwrap_used)]

mod added;
mod jobs;
mod logged;
#[path = "../signing/primes.rs"]
mod primes;
mod record;
mod samples;

use std::fs;
use std::path::{Path, PathBuf};

use quorate::{
    Backend, Ciphertext, Coin, Committee, Decrypt, Error, Evidence, Flaw, Member, PublicKey, Purpose, Share,
    Sign,
};

use samples::{LABEL, Sample, batch, collect, single};

/// A folder of such files.
struct Release(PathBuf);

fn releases() -> Vec<Release> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/golden")).unwrap();
    let folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    assert!(!folders.is_empty());
    folders.into_iter().map(Release).collect()
}

impl Release {
    fn read(&self, key: &str, file: &str) -> Vec<u8> {
        let path = self.0.join("keys").join(key).join(file);
        fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    fn committee(&self, epoch: &str) -> Committee {
        Committee::from_json(&fs::read(self.0.join(epoch).join("committee.json")).unwrap()).unwrap()
    }

    fn members(&self, epoch: &str) -> Vec<Member> {
        let open = |id| Member::open(self.0.join(format!("{epoch}/{id}")), &Backend::software()).unwrap();
        self.committee(epoch).members().map(open).collect()
    }

    /// `members` must reach the stored results. Those of the stored shares' epoch must also make those shares.
    fn check_key<O: Sample>(&self, members: &[Member], name: &str) {
        let keys: Vec<_> = members.iter().map(|member| member.key::<O>(name).unwrap()).collect();
        assert_eq!(&PublicKey::from_bytes(&self.read(name, "public-key")).unwrap(), keys[0].public());
        let (input, result) = (self.read(name, "input"), self.read(name, "result"));
        let singles: Vec<_> = keys.iter().map(|key| single(key, &input).share().unwrap()).collect();
        let batches: Vec<_> = keys.iter().map(|key| batch(key, &input).share().unwrap()).collect();
        if members[0].committee() == &self.committee("epoch-2") {
            for (shares, kind) in [(&singles, "share"), (&batches, "batch-share")] {
                for share in &shares[1..] {
                    let stored = self.read(name, &format!("{}.{kind}", share.member()));
                    assert_eq!(&Share::from_bytes(&stored).unwrap(), share, "{name}");
                }
            }
        }
        let output = collect(&single(&keys[0], &input), &singles[1..]).output;
        assert_eq!(O::result(&output), result, "{name}");
        O::check(keys[0].public(), &input, &output, &|file| self.read(name, file));
        assert_eq!(O::result(&collect(&batch(&keys[0], &input), &batches[1..]).output[0]), result, "{name}");
    }

    fn check_keys(&self, members: &[Member]) {
        for spec in self.committee("epoch-2").keys() {
            match spec.scheme.purpose() {
                _ if spec.scheme.is_interactive() => {
                    jobs::check(members, spec, &|file| self.read(&spec.name, file))
                }
                Purpose::Sign => self.check_key::<Sign>(members, &spec.name),
                Purpose::Decrypt => self.check_key::<Decrypt>(members, &spec.name),
                _ => self.check_key::<Coin>(members, &spec.name),
            }
        }
    }

    fn check_evidence(&self) {
        let committee = self.committee("epoch-2");
        for spec in committee.keys().filter(|spec| spec.scheme.has_forensics()) {
            let evidence = Evidence::from_bytes(&self.read(&spec.name, "evidence")).unwrap();
            assert_eq!(evidence.verify(&committee).unwrap().get(), 1, "{}", spec.name);
        }
    }
}

#[test]
fn stored_members_make_the_stored_shares_and_reach_the_stored_results() {
    for release in releases() {
        assert_eq!(release.committee("epoch-2").previous(), Some(release.committee("epoch-1").fingerprint()));
        release.check_keys(&release.members("epoch-2"));
    }
}

#[test]
fn stored_members_hand_their_keys_over_to_this_release() {
    for release in releases() {
        release
            .check_keys(&record::hand_over(&release.members("epoch-1")).open(&Backend::software()).unwrap());
    }
}

#[test]
fn stored_members_hand_their_keys_over_on_a_log() {
    for release in releases() {
        release.check_keys(&logged::hand_over(&release.members("epoch-1")));
    }
}

#[test]
fn stored_evidence_still_convicts() {
    releases().iter().for_each(Release::check_evidence);
}

#[test]
fn an_unknown_version_of_each_format_is_refused_by_name() {
    let release = releases().into_iter().find(|release| release.0.ends_with("0.1.0")).unwrap();
    let later = |mut bytes: Vec<u8>| {
        bytes[4] = 200;
        bytes
    };
    let file = |key, file| later(release.read(key, file));
    let (committee, member) = (release.committee("epoch-2"), release.0.join("epoch-2/1"));
    let json = committee.to_json().replace("\"version\": 1,", "\"version\": 200, \"weights\": [],");
    let sealed = later(fs::read(member.join("keys.sealed")).unwrap());
    let errors: [(Error, &str); 5] = [
        (Committee::from_json(json.as_bytes()).unwrap_err(), "committee"),
        (Member::from_sealed(committee.clone(), &sealed, &Backend::software()).unwrap_err(), "sealed file"),
        (PublicKey::<Sign>::from_bytes(&file("split-signature", "public-key")).unwrap_err(), "public key"),
        (Share::from_bytes(&file("split-signature", "2.share")).unwrap_err(), "share"),
        (Evidence::from_bytes(&file("split-signature", "evidence")).unwrap_err(), "evidence"),
    ];
    for (error, what) in errors {
        assert!(error.to_string().contains(&format!("this {what} has format version 200")), "{error}");
    }
    for name in ["split-encryption", "common-encryption"] {
        let key = committee.key::<Decrypt>(name).unwrap();
        assert_eq!(key.public().check(Ciphertext::new(LABEL, &file(name, "input"))), Err(Flaw::Version));
    }
}

#[test]
fn what_later_releases_added_still_opens() {
    releases().iter().filter(|release| !release.0.ends_with("0.1.0")).for_each(added::check);
}

/// With `QUORATE_RECORD` naming a new folder, the files are kept there.
#[test]
fn this_release_opens_what_it_records() {
    let scratch = tempfile::tempdir().unwrap();
    let release = Release(std::env::var_os("QUORATE_RECORD").map_or(scratch.path().into(), PathBuf::from));
    record::record(&release.0);
    added::record(&release);
    added::check(&release);
    release.check_keys(&release.members("epoch-2"));
    release.check_keys(&logged::hand_over(&release.members("epoch-1")));
    release.check_evidence();
}
