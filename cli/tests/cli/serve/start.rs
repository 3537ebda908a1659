//! What the service refuses to start with, and its certificate.

use std::sync::Arc;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};

use super::cluster::{Cluster, NARROW, TOKEN};
use super::http::{self, Http};
use crate::harness::Sandbox;

#[test]
fn a_weak_or_missing_token_is_refused_and_never_quoted() {
    let cluster = Cluster::new("");
    for (file, cause) in [
        (String::new(), "holds no token"),
        (format!("# {TOKEN}\n"), "holds no token"),
        (TOKEN[1..].into(), "line 1: the token is weak"),
        (format!("{TOKEN}\n{}", "ab".repeat(32)), "line 2: the token is weak"),
        (format!("{TOKEN}\n{TOKEN}"), "the same token"),
        (format!("{TOKEN} {NARROW}"), "may follow a token"),
        (format!("{TOKEN} keys=bls,{NARROW}"), "may list only: bls"),
        (format!("{TOKEN} verbs="), "may list only: sign"),
        (format!("{TOKEN} verbs=toss verbs=sign"), "repeated"),
    ] {
        cluster.sandbox.write("tokens", file);
        let run = cluster.sandbox.run(&cluster.line(1));
        assert!(![&TOKEN[1..], NARROW].iter().any(|token| run.exits(2).says(cause).stderr.contains(token)));
    }
    cluster.sandbox.run(&cluster.line(1).replace("tokens", "none")).exits(2).says("none");
    cluster.sandbox.run(&cluster.line(1).replace("--token-file tokens", "")).exits(2).says("--token-file");
}

#[test]
fn plain_http_off_loopback_and_files_that_do_not_fit_are_refused() {
    let (cluster, other) = (Cluster::new(""), Sandbox::with_committee("--key k=common-coin"));
    cluster.sandbox.write("other.toml", other.read("net/roster.toml"));
    for (old, new, cause) in [
        ("127.0.0.1", "0.0.0.0", "needs a certificate"),
        ("127.0.0.1", "[::]", "needs a certificate"),
        ("--api", "--tls-cert tokens --api", "--tls-key"),
        ("--api", "--tls-cert tokens --tls-key tokens --api", "holds no certificate"),
        ("--api", "--audit-log none/log --api", "--audit-log"),
        ("1.pem", "2.pem", "is not the key of member 1's operator"),
        ("roster.toml", "other.toml", "another committee's roster"),
    ] {
        cluster.sandbox.run(&cluster.line(1).replace(old, new)).exits(2).says(cause);
    }
}

#[test]
#[ignore = "needs OpenSSL"]
#[allow(deprecated, reason = "the service has the same provider")]
fn with_a_certificate_the_api_speaks_tls() {
    let mut cluster = Cluster::new("");
    let request = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout api.key -out api.crt \
                   -addext subjectAltName=DNS:test -addext basicConstraints=critical,CA:FALSE";
    cluster.sandbox.script(request).ok();
    let line = format!("{} --tls-cert api.crt --tls-key net/operators/1.pem", cluster.line(1));
    cluster.sandbox.run(&line).exits(2).says("does not serve the certificate");
    cluster.launch(&[1], "--tls-cert api.crt --tls-key api.key");

    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(&cluster.sandbox.read("api.crt")).unwrap()).unwrap();
    let config = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = config
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_root_certificates(roots)
        .with_no_client_auth();
    let client = ClientConnection::new(Arc::new(config), "test".try_into().unwrap()).unwrap();
    let mut secure = Http::new(StreamOwned::new(client, http::connect(cluster.port(1))));
    assert_eq!(
        secure.send("GET /v1/committee", TOKEN, "").reply().text,
        cluster.sandbox.text("net/committee.json")
    );
}
