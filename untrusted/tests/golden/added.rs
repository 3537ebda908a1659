//! What the first release did not store: weights, a succession, a run in progress, loose keys and CGGMP's primes.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use quorate::loose::{Keyring, Recipient, Terms, deal};
use quorate::setup::{self, Consent, Roster, Session};
use quorate::signing::Outcome;
use quorate::storage::NewDirectory;
use quorate::testing::run_job;
use quorate::{Backend, KeySpec, Member, Quorum, Scheme, Sign, Succession};

use crate::logged::{self, Traffic};
use crate::record::{draft, identity};
use crate::samples::{collect, single};
use crate::{Release, primes};

const SECRET: [u8; 32] = [7; 32];

fn recipient() -> Recipient {
    Recipient::from_seed(&[9; 32])
}

fn write_lines<'a>(path: &Path, lines: impl Iterator<Item = &'a [Arc<[u8]>]>) {
    let line = |line: &[Arc<[u8]>]| Vec::from_iter(line.iter().map(hex::encode)).join(" ") + "\n";
    fs::write(path, lines.map(line).collect::<String>()).unwrap();
}

fn read_lines(path: &Path) -> Vec<Vec<Arc<[u8]>>> {
    let line = |line: &str| line.split_whitespace().map(|word| hex::decode(word).unwrap().into()).collect();
    fs::read_to_string(path).unwrap().lines().map(line).collect()
}

pub fn record(release: &Release) {
    let (folder, backend) = (&release.0, Backend::software());
    let mut weighted =
        draft(&[1, 2, 7], [KeySpec::new("votes", Scheme::SplitSignature, Quorum::new(3).unwrap())]);
    (weighted.faults, weighted.members[0].weight, weighted.members[2].weight) = (2, 2, 2);
    let roster = Roster::new(weighted).unwrap();
    let made = setup::run_local(
        [1, 2, 7].map(|id| Session::setup(&roster, &identity(id), &backend).unwrap()).into(),
    );
    NewDirectory::new(folder.join("weighted")).unwrap().write_local(&made.unwrap()).unwrap();

    let (old, new) = (release.committee("epoch-1"), release.committee("epoch-2"));
    let records = tempfile::tempdir().unwrap();
    let [mut proof, other] = [1, 2].map(|id| {
        setup::succeed(&old, &new, &identity(id).with_record(&records), Consent::default(), false).unwrap()
    });
    proof.merge(&old, &other).unwrap();
    fs::write(folder.join("succession"), proof.to_bytes()).unwrap();

    let (run, mut traffic) = (folder.join("run"), Traffic::default());
    fs::create_dir(&run).unwrap();
    assert!(logged::go_on(&release.members("epoch-1"), &run, &mut traffic, 4).is_empty());
    write_lines(&run.join("blocks"), traffic.blocks.iter().map(Vec::as_slice));
    write_lines(&run.join("letters"), traffic.letters.chunks(1));

    let members = release.members("epoch-2");
    members[0].prepare(Some(&primes::sealed(&members[0]))).unwrap();
    let rings = Vec::from_iter(members.iter().map(|member| Keyring::of(member).unwrap()));
    let mut terms = Terms::new(Scheme::StandardSignatureSecp256k1, Quorum::new(2).unwrap(), new.members());
    terms.exportable = true;
    let offers = new.members().zip(&rings).map(|(id, ring)| (id, ring.offer().unwrap())).collect();
    let (record, deal) = deal(&new, &terms, &SECRET, &offers).unwrap();
    for (id, ring) in new.members().zip(&rings) {
        ring.import(&deal).unwrap();
        let parcel = ring.key(record.id()).unwrap().export(&recipient().public()).unwrap();
        fs::write(folder.join(format!("{id}.parcel")), parcel).unwrap();
    }
}

pub fn check(release: &Release) {
    let (folder, members) = (&release.0, release.members("weighted"));
    let keys = Vec::from_iter(members.iter().map(|member| member.key::<Sign>("votes").unwrap()));
    let shares = Vec::from_iter(keys[..2].iter().map(|key| single(key, b"golden").share().unwrap()));
    let signature = collect(&single(&keys[2], b"golden"), &shares).output;
    keys[2].public().verify(b"golden", signature.as_bytes()).unwrap();

    let proof = Succession::from_bytes(&fs::read(folder.join("succession")).unwrap()).unwrap();
    proof.verify(&release.committee("epoch-1"), &release.committee("epoch-2")).unwrap();

    let (run, scratch) = (folder.join("run"), tempfile::tempdir().unwrap());
    for file in fs::read_dir(&run).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), scratch.path().join(file.file_name())).unwrap();
    }
    let mut traffic = Traffic {
        blocks: read_lines(&run.join("blocks")),
        letters: read_lines(&run.join("letters")).concat(),
    };
    release.check_keys(&logged::go_on(&release.members("epoch-1"), scratch.path(), &mut traffic, 20));

    let members = release.members("epoch-2");
    assert_eq!(*members[0].prepare(None).unwrap(), fs::read(folder.join("epoch-2/1/primes.sealed")).unwrap());
    let key = |member: &Member| {
        let ring = Keyring::of(member).unwrap();
        ring.key(ring.ids().unwrap()[0]).unwrap()
    };
    let jobs = Vec::from_iter(
        members.iter().map(|member| key(member).signing_key().unwrap().job(b"golden").unwrap()),
    );
    assert!(matches!(run_job(&jobs).unwrap().0, Outcome::Signed(_)));
    let parcels = [2, 7].map(|id| fs::read(folder.join(format!("{id}.parcel"))).unwrap());
    assert_eq!(*recipient().open(key(&members[0]).record().id(), &parcels).unwrap(), SECRET);
}
