//! Rosters and identities as files. Neither reader may panic, and how a roster's lines end or are encoded
//! must not change what it says.
#![no_main]

use std::path::Path;

use libfuzzer_sys::fuzz_target;
use quorate::setup::{Identity, IdentityFile, RosterFile};
use quorate_fuzz::{Tape, sow};

/// No collateral file can lie below this.
const NOWHERE: &str = "/dev/null";

fn valid() -> [String; 3] {
    let operator = |seed| hex::encode(Identity::from_seed(&[seed; 32]).public_key());
    let member =
        |id| format!("[[member]]\nid = {id}\naddress = \"n{id}:7\"\noperator = \"{}\"\n", operator(id));
    let first = format!(
        "name = \"a\"\nfaults = 1\nstart = 2027-01-04T09:00:00Z\nround = \"1.5s\"\nexposed_keys = true\n\
         [attestation]\nkind = \"software\"\n{}[[key]]\nname = \"k\"\nscheme = \"common-coin\"\nquorum = \"n-t\"\n",
        String::from_iter((1..=3).map(member))
    );
    let dcap = format!(
        "\"dcap\"\nmeasurements = [\"{}\"]\nadvisories = \"INTEL-SA-00615\"\ncollateral = '[{{\"a\":[1]}}]'",
        operator(0)
    );
    let next = format!(
        "previous = \"{}\"\n{}exposed = true\n[[leaving]]\nid = 9\naddress = \"[::1]:7\"\n",
        operator(0),
        first.replace("\"software\"", &dcap)
    );
    [first, next, Identity::from_seed(&[1; 32]).to_pem(None).unwrap().to_string()]
}

fuzz_target!(init: sow((0..3).map(|which| vec![which, 0])), |data: &[u8]| {
    static VALID: std::sync::LazyLock<[String; 3]> = std::sync::LazyLock::new(valid);
    let mut tape = Tape(data);
    let original = tape.pick(&*VALID).as_bytes();
    let bytes = tape.edit(original);
    let read = |bytes: &[u8]| RosterFile::parse(bytes, Path::new(NOWHERE)).map(|file| (file.roster, file.addresses));
    let (roster, identity) = (read(&bytes), IdentityFile::parse(&bytes, None));
    assert!(bytes != original || roster.is_ok() != identity.is_ok());
    match (&roster, std::str::from_utf8(&bytes)) {
        (Ok(_), Ok(text)) => {
            let windows = format!("\u{feff}{}", text.trim_start_matches('\u{feff}').replace('\n', "\r\n"));
            assert_eq!(read(&Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes))), roster);
        }
        (Err(error), _) => assert!(!error.to_string().contains(char::is_control)),
        _ => {}
    }
    if let Some(file) = identity.ok().filter(|file| !file.is_encrypted()) {
        assert_eq!(Some(file.open(None).unwrap().public_key()), file.public_key());
    }
});
