//! Cargo gives a whole program one copy of each crate, with every feature that anyone asked for. These
//! tests read what an application gets by depending on us.
#![allow(clippy::unwrap_used)]

use std::process::Command;

/// Each crate that `package` brings into an application, with each of its features.
fn features(package: &str, flags: &[&str]) -> Vec<(String, String)> {
    let tree = Command::new(env!("CARGO"))
        .args(["tree", "--locked", "--edges=normal", "--prefix=none", "--format={lib} {f}", "-p", package])
        .args(flags)
        .output()
        .unwrap();
    assert!(tree.status.success(), "{}", String::from_utf8_lossy(&tree.stderr));
    let mut found = Vec::new();
    for line in str::from_utf8(&tree.stdout).unwrap().lines() {
        let mut words = line.split([' ', ',']);
        let name = words.next().unwrap();
        found.extend(words.map(|feature| (name.into(), feature.into())));
    }
    found
}

#[test]
fn depending_on_us_changes_the_behaviour_of_no_other_crate() {
    // All that we may turn on in the crates that have features which change results, threads or logging.
    let harmless: [(&str, &[&str]); 6] = [
        ("blst", &["default", "portable"]),
        ("serde_json", &["alloc", "default", "std"]),
        ("toml", &["parse", "serde", "std"]),
        ("log", &["std"]),
        ("tracing", &["std"]),
        ("getrandom", &["default", "std", "sys_rng"]),
    ];
    let found = features("quorate", &["--features=dcap,files,hybrid,testing"]);
    assert!(found.contains(&("dcap_qvl".into(), "rustcrypto".into())));
    for (name, allowed) in harmless {
        for (_, feature) in found.iter().filter(|(found, _)| found == name) {
            assert!(allowed.contains(&&**feature) || ["", "(*)"].contains(&&**feature), "{name}/{feature}");
        }
    }
}

/// Without `portable`, `blst` uses whatever instructions the building machine has.
#[test]
fn every_build_but_the_image_runs_on_any_processor_of_its_architecture() {
    for package in ["quorate-common", "quorate"] {
        let found = features(package, &["--no-default-features"]);
        assert!(found.contains(&("blst".into(), "portable".into())), "{package}");
    }
}
