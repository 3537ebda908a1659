//! The rules of `docs/architecture.md`, held against the source of the three library crates.
#![allow(clippy::indexing_slicing, clippy::unwrap_used)]

mod source;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use source::{Mention, Source};

/// Each crate's layers, from the bottom up. A nested layer is ordered among its siblings.
const CRATES: [(&str, &[&str]); 3] = [
    ("common", &["base", "math", "schemes", "committee", "setup", "ticket", "loose", "calls", "client"]),
    (
        "trusted",
        &["platform", "state", "mac", "keys", "member", "setup", "signing", "loose", "enclave", "testing"],
    ),
    (
        "untrusted",
        &[
            "file",
            "passphrase",
            "sealed",
            "attestation",
            "backend",
            "storage",
            "member",
            "loose",
            "setup",
            "setup/steps",
            "setup/rounds",
            "setup/log",
            "testing",
        ],
    ),
];

/// Vocabulary and arithmetic refer to each other freely: an error names a member, and a member's id gives errors.
const MUTUAL: [&str; 2] = ["base", "math"];

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn source(name: &str) -> Source {
    let source = Source::read(&repository().join(name).join("src"));
    assert!(source.mentions.iter().any(|mention| source.target(mention).is_some()), "{name} was not read");
    source
}

/// Each import that points up, each pair of siblings that import each other, and each layer without a place.
fn violations(source: &Source, layers: &[&str]) -> BTreeSet<String> {
    let height = |module: &str| layers.iter().position(|layer| *layer == module);
    let tops = source.modules.iter().filter_map(|module| module.first());
    let mut found: BTreeSet<_> =
        tops.filter(|top| height(top).is_none()).map(|top| format!("{top} is in no layer")).collect();

    let mut imports = BTreeMap::new();
    // The root re-exports everything, and is in no layer.
    for mention in source.mentions.iter().filter(|mention| mention.file != "lib.rs") {
        let (from, Some(to)) = (&mention.module, source.target(mention)) else { continue };
        // Where the two paths part, they name siblings. A module and its own ancestor never part.
        let Some(fork) = from.iter().zip(&to).position(|(from, to)| from != to) else { continue };
        let (importer, imported) = (from[..=fork].join("/"), to[..=fork].join("/"));
        let place = format!("{} names {}", mention.file, mention.path.join("::"));
        match (height(&importer), height(&imported)) {
            (Some(importer), Some(above)) if importer < above => {
                found.insert(format!("{place}, which is above it, in {imported}"));
            }
            (Some(_), Some(_)) => {}
            _ if MUTUAL.contains(&from[0].as_str()) => {}
            _ => drop(imports.insert((importer, imported), place)),
        }
    }
    for ((a, b), one_way) in imports.iter().filter(|((a, b), _)| a < b) {
        if let Some(other_way) = imports.get(&(b.clone(), a.clone())) {
            found.insert(format!("{a} and {b} import each other: {one_way}, and {other_way}"));
        }
    }
    found
}

#[track_caller]
fn assert_none(found: impl IntoIterator<Item = String>) {
    let found: Vec<_> = BTreeSet::from_iter(found).into_iter().collect();
    assert!(found.is_empty(), "\n{}\n", found.join("\n"));
}

/// Asserts that only the files under one of `allowed` have a path that `picks`.
#[track_caller]
fn assert_confined(allowed: &[&str], picks: impl Fn(&[String]) -> bool) {
    let mut mentions = Vec::new();
    for (name, _) in CRATES {
        let picked = source(name).mentions.into_iter().filter(|mention| picks(&mention.path));
        mentions.extend(
            picked.map(|Mention { file, path, .. }| format!("{name}/src/{file} names {}", path.join("::"))),
        );
    }
    assert!(!mentions.is_empty(), "the rule is about nothing");
    assert_none(
        mentions.into_iter().filter(|mention| !allowed.iter().any(|start| mention.starts_with(start))),
    );
}

#[test]
fn no_import_points_up_and_no_siblings_import_each_other() {
    assert_none(CRATES.into_iter().flat_map(|(name, layers)| {
        violations(&source(name), layers).into_iter().map(move |violation| format!("{name}: {violation}"))
    }));
}

#[test]
fn only_the_schemes_and_the_enclaves_keys_name_a_scheme() {
    let is_scheme = |name: &String| quorate::Scheme::ALL.iter().any(|scheme| format!("{scheme:?}") == *name);
    assert_confined(&["common/src/base/names.rs", "common/src/schemes/", "trusted/src/keys/"], |path| {
        path.iter().any(|name| is_scheme(name) || name == "Family")
    });
}

#[test]
fn only_the_arithmetic_names_the_curve_libraries() {
    assert_confined(&["common/src/math/"], |path| {
        path.iter().any(|name| name == "curve25519_dalek" || name == "blst")
    });
}

#[test]
fn only_the_root_and_the_choice_of_instructions_know_of_the_image() {
    assert_confined(&["common/src/lib.rs", "common/src/math/lanes/cpu/detect.rs"], |path| {
        path == ["quorate_enclave"]
    });
}

#[test]
fn every_glob_of_the_mutation_tests_matches_a_file() {
    let settings = fs::read_to_string(repository().join(".cargo/mutants.toml")).unwrap();
    // Each is a file, or a folder followed by `/**`.
    let globs: Vec<_> = settings
        .split('"')
        .skip(1)
        .step_by(2)
        .filter(|text| text.contains("/src/") && !text.starts_with('*'))
        .collect();
    let matches = |glob: &str| match glob.strip_suffix("/**") {
        Some(folder) => fs::read_dir(repository().join(folder)).is_ok_and(|mut files| files.next().is_some()),
        None => repository().join(glob).is_file(),
    };
    assert!(!globs.is_empty());
    assert_none(globs.into_iter().filter(|glob| !matches(glob)).map(String::from));
}

#[test]
fn the_check_sees_through_re_exports_and_ignores_tests_and_comments() {
    let judge = |low: &str, b: &str| {
        let mut source = Source::default();
        source.add("lib.rs", "pub use high::{A as Public, b::{self}};");
        source.add("low.rs", low);
        source.add("high/mod.rs", "pub use a::A;");
        source.add("high/a.rs", "use super::b::B; use crate::low::Low;");
        source.add("high/b.rs", b);
        Vec::from_iter(violations(&source, &["low", "high"]))
    };
    for harmless in ["/// [crate::Public]\nstruct Low;", "#[cfg(test)] mod tests { use crate::Public; }"] {
        assert_eq!(judge(harmless, harmless), [""; 0]);
    }
    for upward in [
        "use crate::Public;",
        "use crate::{Error, b::B};",
        "use super::high::*;",
        "fn f() { g!(crate::Public::new()) }",
        "#[cfg(test)] mod tests {} mod inner { use super::super::Public; }",
    ] {
        assert!(matches!(&judge(upward, "")[..], [only] if only.contains("above it")), "{upward}");
    }
    for mutual in ["use super::A;", "type T = crate::Public;"] {
        assert!(matches!(&judge("", mutual)[..], [only] if only.contains("each other")), "{mutual}");
    }
}
