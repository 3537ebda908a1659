//! Outputs are private where they should be, and exist exactly when the command succeeded.

use rustix::process::Signal;

use crate::files::KEYS;
use crate::harness::Sandbox;

/// A software committee, a ciphertext `c` and its shares `1` and `2`; and the command that decrypts it.
fn with_ciphertext() -> (Sandbox, &'static str) {
    let sandbox = Sandbox::new();
    let script = format!(
        "umask 022; quorate setup --local --members 4 {KEYS} --dir net
         echo attack at dawn | quorate encrypt --committee net --key enc --in - --out c
         for i in 1 2; do quorate share --dir net/$i --key enc --in c --out $i; done"
    );
    sandbox.script(&script).ok();
    (sandbox, "quorate combine --committee net --key enc --in c 1 2")
}

#[test]
fn a_plaintext_and_the_shares_that_give_it_are_private() {
    let (sandbox, decrypt) = with_ciphertext();
    sandbox
        .script(&format!("umask 022; {decrypt} --out p; quorate share --dir net/1 --key sig --in c --out s"))
        .ok();
    assert_eq!(["1", "p", "c", "s"].map(|name| sandbox.mode(name)), [0o600, 0o600, 0o644, 0o644]);
}

#[test]
fn a_full_disk_leaves_no_output() {
    let (sandbox, _) = with_ciphertext();
    sandbox.write("big", [0; 9000]);
    let before = sandbox.tree();
    for line in
        ["encrypt --committee net --key enc --in big --out out", "setup --local --members 4 --dir new/out"]
    {
        sandbox.script(&format!("ulimit -f 3; quorate {line}")).exits(4).says("out");
        assert_eq!(sandbox.tree(), before);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn when_standard_output_is_full_the_exit_code_and_the_files_agree() {
    let (sandbox, decrypt) = with_ciphertext();
    let before = sandbox.tree();
    for line in [&format!("{decrypt} --out p --json"), "quorate identity new --out id.pem", "quorate --help"]
    {
        sandbox.script(&format!("{line} >/dev/full")).exits(4).says("standard output");
        assert_eq!(sandbox.tree(), before);
    }
    // Keys that are stored or erased cannot be taken back.
    for (line, path, stays) in [
        ("recover --sealed net/1/keys.sealed --committee net --dir a", "a", true),
        ("recover --sealed net/1/keys.sealed --committee net --dir b --json", "b", true),
        ("retire --dir a --abandon --yes --json", "a", false),
    ] {
        sandbox.script(&format!("quorate {line} >/dev/full")).ok().says("its report is lost");
        assert_eq!(sandbox.has(path), stays);
    }
}

#[test]
fn a_signal_takes_back_what_was_written() {
    let sandbox = Sandbox::with_committee(KEYS);
    let shares = sandbox.shares("net", "--key coin --toss 1", [1, 2]);
    sandbox.script("mkfifo unread").ok();
    let before = sandbox.tree();
    for signal in [Signal::INT, Signal::TERM, Signal::HUP] {
        // It writes its file, and then waits for a reader of the pipe.
        let process = sandbox.spawn(&format!(
            "combine --committee net --key coin --toss 1 --out coin --proof-out unread {shares}"
        ));
        sandbox.script("for i in $(seq 6000); do [ -e coin ] && exit; sleep 0.02; done; exit 1").ok();
        process.signal(signal);
        assert_eq!((process.finish().code, sandbox.tree()), (None, before.clone()));
    }
}

#[test]
fn a_drop_box_takes_an_output_but_no_keys_which_it_could_not_sync() {
    let (sandbox, decrypt) = with_ciphertext();
    sandbox.unprivileged(&format!("mkdir -m 300 box; {decrypt} --out box/p")).ok();
    assert_eq!(sandbox.text("box/p"), "attack at dawn\n");
    for line in
        ["identity new --out box/id.pem", "setup --local --members 1 --key k=split-coin --dir box/net"]
    {
        sandbox.unprivileged(&format!("chmod 300 box; quorate {line}")).exits(2).says("must be synced");
        assert_eq!(sandbox.list("box"), ["p"]);
    }
    let refused = sandbox.unprivileged(&format!("chmod 500 box; {decrypt} --out box/q"));
    assert!(!refused.exits(2).says("box/q: Permission denied").stderr.contains("partial"));
}

#[test]
fn a_pipe_can_be_named_by_its_path() {
    let (sandbox, decrypt) = with_ciphertext();
    assert_eq!(sandbox.script(&format!("{decrypt} --out /dev/stdout")).ok().line(), "attack at dawn");
}

#[test]
fn an_input_in_another_encoding_is_refused_with_what_was_expected_and_found() {
    let (sandbox, decrypt) = with_ciphertext();
    let share = sandbox.read("2");
    sandbox.write("2", hex::encode(&share));
    sandbox.script(&format!("{decrypt} --json")).exits(3).says("QRsh").says("5152");
    sandbox.write("2", [&share, b"\n".as_slice()].concat());
    let lengths = format!("expected {} bytes, and found {}", share.len(), share.len() + 1);
    sandbox.script(&format!("{decrypt} --json")).exits(3).says("invalid share").says(&lengths);
    sandbox.write("c", hex::encode(sandbox.read("c")));
    sandbox
        .script(&format!("{decrypt} --json"))
        .exits(1)
        .says("Expected the bytes that `encrypt` writes")
        .says("5152");
}
