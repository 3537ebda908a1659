//! What is tied to an image: its measurement, its evidence and what it seals.

use std::ffi::CString;
use std::fs;

use quorate_common::internal::calls as call;
use quorate_edl::envelope;

use super::super::runtime::Enclave;
use super::{backend, lone_member, variable, variant};
use crate::{Backend, EnclaveKind, Error, Member, RefusalKind, Scheme, SgxImage, attestation, storage};

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn an_enclave_proves_the_measurement_that_its_image_claims() {
    let (own, other) = (backend(), Backend::sgx(variant("other.so")).unwrap());
    assert_ne!(own.image().unwrap().measurement(), other.image().unwrap().measurement());
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    let check = |backend: &Backend, binding| {
        let evidence = [vec![backend.kind().code()], backend.sample_quote().unwrap()].concat();
        attestation::verify(&own.policy().unwrap(), None, &evidence, &[binding; 64], now)
    };
    assert_eq!(check(&own, 0), Ok(()));
    assert_eq!(check(&own, 1), Err(attestation::AttestationError::Binding));
    assert!(matches!(check(&other, 0), Err(attestation::AttestationError::Measurement(_))));
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn a_debug_unsigned_or_cut_image_is_refused_by_name() {
    let problem = |name| Backend::sgx(variant(name)).unwrap_err().to_string();
    assert!(!backend().image().unwrap().is_debug());
    assert!(problem("debug.so").contains("debug enclave"));
    assert!(problem("quorate.so").contains("not signed"));
    let bytes = fs::read(variable("QUORATE_ENCLAVE")).unwrap();
    for length in (0..bytes.len()).step_by(4099) {
        assert!(SgxImage::from_bytes(&bytes[..length]).is_err());
    }
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn the_image_holds_nothing_from_the_testing_feature() {
    let bytes = fs::read(variable("QUORATE_ENCLAVE")).unwrap();
    let holds = |text: &[u8]| bytes.windows(text.len()).any(|window| window == text);
    assert!(holds(b"quorate_trusted") && !holds(b"testing") && !holds(b"test dealer"));
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn sealed_keys_open_only_unchanged_and_in_the_build_that_sealed_them() {
    let (backend, (committee, sealed)) = (backend(), lone_member(&[Scheme::CommonCoin]));
    let refusal = |sealed: &[u8], backend| match Member::from_sealed(committee.clone(), sealed, backend) {
        Err(Error::Enclave(refusal)) if refusal.kind == RefusalKind::Sealed => refusal.detail,
        other => panic!("{other:?}"),
    };
    Member::from_sealed(committee.clone(), &sealed, &backend).unwrap();
    let body = envelope::open(backend.kind(), &sealed).unwrap();
    assert!(
        !body.windows(32).any(|window| window == committee.fingerprint().as_bytes()),
        "it is not encrypted"
    );

    assert!(refusal(&sealed[..sealed.len() - 1], &backend).contains("changed or cut"));
    assert!(refusal(&lone_member(&[Scheme::CommonCoin]).1, &backend).contains("another committee"));
    assert!(refusal(&envelope::wrap(EnclaveKind::Software, body), &backend).contains("software back end"));
    let software = Backend::software();
    assert!(refusal(&sealed, &software).contains("SGX"));
    // With the checksum repaired: the CPUSVN, the key id, the ciphertext and the tag.
    for at in [32, 48, 80, body.len() - 1] {
        let mut changed = body.to_vec();
        changed[at] ^= 1;
        assert!(refusal(&envelope::wrap(backend.kind(), &changed), &backend).contains("another machine"));
    }
    assert!(refusal(&envelope::wrap(backend.kind(), &body[..79]), &backend).contains("invalid sealed state"));

    let other = Backend::sgx(variant("other.so")).unwrap();
    let detail = refusal(&sealed, &other);
    assert!(detail.contains("another build") && detail.contains(&hex::encode(&body[..32])));
    // The key depends on the measurement itself, not on the file's word for it.
    let relabelled = [&other.image().unwrap().measurement(), &body[32..]].concat();
    assert!(refusal(&envelope::wrap(backend.kind(), &relabelled), &other).contains("or was altered"));
}

/// The nonce is constant, so two files under one key would give each other away.
#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn each_sealed_file_has_a_key_of_its_own() {
    let key_id = |_| {
        let (_, sealed) = lone_member(&[Scheme::CommonCoin]);
        envelope::open(backend().kind(), &sealed).unwrap()[48..80].to_vec()
    };
    assert_ne!(key_id(1), key_id(2));
}

/// Any host can sign the same code for debugging, which keeps its measurement, and then read its memory.
#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn the_same_code_in_a_debug_enclave_opens_no_sealed_keys() {
    let (committee, sealed) = lone_member(&[Scheme::CommonCoin]);
    let image = CString::new(variant("debug.so").into_os_string().into_encoded_bytes()).unwrap();
    let open = |debug| {
        let (mut token, mut attributes) = ([0; 1024], Default::default());
        let id = sgx_urts::rsgx_create_enclave(&image, debug, &mut token, &mut 0, &mut attributes).unwrap();
        let mut request = call::start(call::OPEN, 0);
        let reply = Enclave::loaded(id).call(0, request.bytes(&sealed).raw(&committee.to_bytes()).as_bytes());
        call::payload(&reply.unwrap()).map(drop)
    };
    assert_eq!(open(0), Ok(()));
    assert!(matches!(open(1), Err(Error::Enclave(refusal)) if refusal.kind == RefusalKind::Sealed));
}

#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn a_refused_file_is_named_and_left_as_it_is() {
    let (committee, sealed) = lone_member(&[Scheme::CommonCoin]);
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join(storage::SEALED_FILE);
    fs::write(folder.path().join("committee.json"), committee.to_json()).unwrap();
    fs::write(&file, &sealed).unwrap();
    let error = Member::open(folder.path(), &Backend::sgx(variant("other.so")).unwrap()).unwrap_err();
    assert!(error.to_string().starts_with(file.to_str().unwrap()));
    assert_eq!(fs::read(&file).unwrap(), *sealed);
    Member::open(folder.path(), &backend()).unwrap();
}
