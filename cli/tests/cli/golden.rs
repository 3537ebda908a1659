//! The files that earlier releases wrote, as operators would use them.

use std::path::Path;

use crate::harness::Sandbox;

#[test]
fn the_command_reads_each_releases_roster_members_shares_and_evidence() {
    let golden = Path::new(env!("CARGO_MANIFEST_DIR")).join("../untrusted/tests/golden");
    let releases = golden.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir());
    let releases = Vec::from_iter(releases);
    assert!(releases.contains(&golden.join("0.1.0")), "the first release's files are missing");
    for release in releases {
        let sandbox = Sandbox::new();
        std::os::unix::fs::symlink(release, sandbox.path("old")).unwrap();
        let facts = |path| sandbox.run(&format!("inspect old/{path} --json")).ok().json();
        assert_eq!(facts("roster.toml")["id"], facts("epoch-1")["roster"]);

        let (public, key) = ("--committee old/epoch-2/committee.json", "old/keys/split-encryption");
        let subject = format!("--key split-encryption --label golden --in {key}/input");
        sandbox.run(&format!("combine {public} {subject} --out text {key}/2.share {key}/7.share")).ok();
        assert_eq!(sandbox.read("text"), sandbox.read(&format!("{key}/result")));
        let exported = sandbox.run(&format!("pubkey {public} --key split-encryption --format quorate"));
        assert_eq!(exported.ok().stdout, sandbox.read(&format!("{key}/public-key")));
        sandbox.run(&format!("verify {public} --evidence {key}/evidence")).ok();
        // They were sealed on the software back end.
        sandbox.script("quorate check --dir old/epoch-2/7").ok();
    }
}
