//! Four founders and a newcomer, whose entries are final one block after they are posted.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use quorate::setup::{self, Consent, Draft, Identity, Policy, Roster, RosterMember, Session, SetupError};
use quorate::storage::NewDirectory;
use quorate::{Backend, Committee, Decrypt, Epoch, KeySpec, MemberId, Progress, Quorum, Scheme};
use quorate_commonware::epochs::{Action, Epochs, Operator};
use tempfile::TempDir;

pub const CHAIN: &str = "test chain";
pub const PATIENCE: u64 = 8;
pub const ALLOWED: u64 = 80;

pub fn id(member: u16) -> MemberId {
    MemberId::new(member).unwrap()
}

pub fn identity(member: u16) -> Identity {
    Identity::from_seed(&[member as u8; 32])
}

pub fn is_epoch(action: &Action, expected: fn(Epoch) -> Action, epoch: u64) -> bool {
    format!("{action:?}") == format!("{:?}", expected(Epoch::new(epoch).unwrap()))
}

pub struct World {
    root: TempDir,
    pub first: Committee,
    pub epochs: Epochs,
    /// Those who are up.
    pub operators: BTreeMap<u16, Operator>,
    pub consent: Consent,
    /// The height up to which blocks count as decrypted, if they do not at once.
    pub decrypted: Option<u64>,
    pub loses_letters_to: Option<u16>,
    /// What each operator has done, but for entries and letters.
    pub told: Vec<(u16, Action)>,
    pub errors: Vec<(u16, SetupError)>,
    /// The entries for the next block, each with who posted it.
    pub posted: Vec<(u16, Arc<[u8]>)>,
    ciphertext: Vec<u8>,
}

impl World {
    pub fn new() -> Self {
        Self::with(Scheme::StandardEncryption)
    }

    /// With a common key, a run also needs letters.
    pub fn with(scheme: Scheme) -> Self {
        let (backend, start) = (Backend::software(), SystemTime::now().try_into().unwrap());
        let root = tempfile::tempdir().unwrap();
        // An identity runs a roster once in a process, so each test's has its own name.
        let name = root.path().file_name().unwrap().to_str().unwrap();
        let mut draft = Draft::new(name, 1, start, Duration::from_secs(1), Policy::Software);
        draft.members =
            (1..=4).map(|member| RosterMember::new(id(member), identity(member).public_key())).collect();
        draft.keys = vec![KeySpec::new("mempool", scheme, Quorum::new(2).unwrap())];
        draft.exposed_keys = true;
        let roster = Roster::new(draft).unwrap();
        let sessions = (1..=4).map(|member| Session::setup(&roster, &identity(member), &backend).unwrap());
        let made = setup::run_local(sessions.collect()).unwrap();
        let key = made.committee.key::<Decrypt>("mempool").unwrap();
        let mut world = Self {
            root,
            epochs: Epochs::new(CHAIN, made.committee.clone(), 0),
            ciphertext: key.public().encrypt(b"label", b"from the first epoch").unwrap(),
            first: made.committee,
            operators: BTreeMap::new(),
            consent: Consent::default(),
            decrypted: None,
            loses_letters_to: None,
            told: Vec::new(),
            errors: Vec::new(),
            posted: Vec::new(),
        };
        (1..=5).for_each(|member| world.restart(member));
        for member in made.members {
            let place = NewDirectory::new(world.operators[&member.id.get()].directory(Epoch::FIRST));
            place.unwrap().write_member(&world.first, &member.sealed).unwrap();
        }
        world
    }

    pub fn home(&self, member: u16) -> PathBuf {
        self.root.path().join(member.to_string())
    }

    pub fn files(&self, member: u16) -> Vec<String> {
        let entries = self.home(member).read_dir().into_iter().flatten();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// What it has posted and is not final yet is lost with it.
    pub fn crash(&mut self, member: u16) {
        self.operators.remove(&member);
        self.posted.retain(|(from, _)| *from != member);
    }

    pub fn restart(&mut self, member: u16) {
        self.crash(member);
        let operator = Operator::new(self.home(member), identity(member), Backend::software(), self.consent);
        self.operators.insert(member, operator);
    }

    /// A handover to these members. The old ones who are not among them help and leave.
    pub fn draft(&self, members: &[u16], absent: u16) -> Draft {
        let mut draft =
            self.epochs.draft(SystemTime::now().try_into().unwrap(), Policy::Software, PATIENCE, ALLOWED);
        draft.members = members
            .iter()
            .map(|&member| RosterMember::new(id(member), identity(member).public_key()))
            .collect();
        draft.leaving =
            self.epochs.committee().members().filter(|old| !members.contains(&old.get())).collect();
        (draft.absent, draft.exposed_keys) = (absent, true);
        draft
    }

    pub fn open(&mut self, members: &[u16], absent: u16) {
        self.epochs.open(&Roster::new(self.draft(members, absent)).unwrap()).unwrap();
    }

    pub fn poll(&mut self) {
        let (decrypted, mut letters) = (self.decrypted.unwrap_or(self.epochs.height()), Vec::new());
        for (&member, operator) in &mut self.operators {
            let result = operator.poll(&self.epochs, decrypted, SystemTime::now(), |action| match action {
                Action::Post(entry) => self.posted.push((member, entry)),
                Action::Send { to, letter } => letters.push((to.get(), letter)),
                action => self.told.push((member, action)),
            });
            self.errors.extend(result.err().map(|error| (member, error)));
        }
        for (to, letter) in letters.into_iter().filter(|(to, _)| Some(*to) != self.loses_letters_to) {
            self.operators.entry(to).and_modify(|operator| operator.receive(&letter));
        }
    }

    pub fn finalize(&mut self) {
        let entries = self.posted.drain(..).map(|(_, entry)| entry);
        self.epochs.finalize(self.epochs.height() + 1, entries).unwrap();
    }

    /// Stops right after the block that makes `holds` true, before any operator has seen it.
    pub fn until(&mut self, holds: impl Fn(&Self) -> bool) {
        for _ in 0..2 * ALLOWED {
            if holds(self) {
                return;
            }
            self.poll();
            assert!(self.errors.is_empty(), "{:?}", self.errors);
            self.finalize();
        }
        panic!("it never came true: {:?}", self.told);
    }

    pub fn blocks(&mut self, count: u64) {
        let height = self.epochs.height() + count;
        self.until(|world| world.epochs.height() == height);
    }

    /// Goes on until another run may open, and the operators have seen that.
    pub fn finish(&mut self) {
        self.until(|world| world.epochs.may_open());
        self.poll();
        assert!(self.errors.is_empty(), "{:?}", self.errors);
    }

    pub fn epoch(&self) -> u64 {
        self.epochs.committee().epoch().get()
    }

    pub fn has_told(&self, member: u16, matches: impl Fn(&Action) -> bool) -> bool {
        self.told.iter().any(|(from, action)| *from == member && matches(action))
    }

    /// These two decrypt the first epoch's ciphertext with the present epoch's keys.
    pub fn assert_decrypt(&mut self, members: [u16; 2]) {
        let requests = members.map(|member| {
            let member = self.operators.get_mut(&member).unwrap().member(self.epochs.committee());
            let key = member.unwrap().expect("it has keys").key::<Decrypt>("mempool").unwrap();
            key.request(quorate::Ciphertext::new(b"label", &self.ciphertext)).unwrap()
        });
        let mut collector = requests[0].collector();
        requests.iter().for_each(|request| collector.insert(request.share().unwrap()).unwrap());
        let Progress::Done(done) = collector.poll().unwrap() else { panic!("two shares are a quorum") };
        assert_eq!(done.output.plaintext(), Ok(&b"from the first epoch"[..]));
    }
}
