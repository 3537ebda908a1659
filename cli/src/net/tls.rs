//! TLS 1.3 in which each side's raw public key (RFC 7250) is its operator key.

use std::collections::HashSet;
use std::sync::Arc;

use ed25519_dalek::pkcs8::{DecodePublicKey, EncodePublicKey, PublicKeyBytes};
use quorate::setup::Identity;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{AlwaysResolvesClientRawPublicKeys, Resumption};
use rustls::crypto::{CryptoProvider, ring, verify_tls13_signature_with_raw_key};
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer, ServerName, SubjectPublicKeyInfoDer, UnixTime};
use rustls::server::AlwaysResolvesServerRawPublicKeys;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::sign::CertifiedKey;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, DistinguishedName, Error, ServerConfig,
    SignatureScheme,
};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::failure::{Failure, Result};

pub type OperatorKey = [u8; 32];

/// Names the version of the link protocol.
const ALPN: &[u8] = b"quorate/1";

pub fn operator_key(spki: &[u8]) -> Option<OperatorKey> {
    PublicKeyBytes::from_public_key_der(spki).ok().map(|key| key.to_bytes())
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but nor is any ciphertext here post-quantum"
)]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

pub struct Tls {
    provider: Arc<CryptoProvider>,
    key: Arc<CertifiedKey>,
}

impl Tls {
    #[allow(deprecated, reason = "see `provider`")]
    pub fn new(identity: &Identity) -> Result<Self> {
        let der = identity.to_pkcs8()?;
        let signer =
            ring::sign::any_eddsa_type(&PrivatePkcs8KeyDer::from(der.as_slice())).map_err(Failure::system)?;
        let spki =
            PublicKeyBytes(identity.public_key()).to_public_key_der().map_err(Failure::system)?.into_vec();
        Ok(Self { provider: provider(), key: Arc::new(CertifiedKey::new(vec![spki.into()], signer)) })
    }

    /// Accepts the holders of these keys, and no one else.
    pub fn acceptor(&self, operators: impl IntoIterator<Item = OperatorKey>) -> Result<TlsAcceptor> {
        let mut config = ServerConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(Failure::system)?
            .with_client_cert_verifier(self.pin(operators))
            .with_cert_resolver(Arc::new(AlwaysResolvesServerRawPublicKeys::new(self.key.clone())));
        config.alpn_protocols = vec![ALPN.into()];
        config.send_tls13_tickets = 0;
        Ok(Arc::new(config).into())
    }

    /// Connects to the holder of this key, and no one else.
    pub fn connector(&self, operator: OperatorKey) -> Result<TlsConnector> {
        let mut config = ClientConfig::builder_with_provider(self.provider.clone())
            .with_protocol_versions(&[&rustls::version::TLS13])
            .map_err(Failure::system)?
            .dangerous()
            .with_custom_certificate_verifier(self.pin([operator]))
            .with_client_cert_resolver(Arc::new(AlwaysResolvesClientRawPublicKeys::new(self.key.clone())));
        config.alpn_protocols = vec![ALPN.into()];
        config.resumption = Resumption::disabled();
        Ok(Arc::new(config).into())
    }

    fn pin(&self, keys: impl IntoIterator<Item = OperatorKey>) -> Arc<Pinned> {
        Arc::new(Pinned { keys: keys.into_iter().collect(), provider: self.provider.clone() })
    }
}

#[derive(Debug)]
struct Pinned {
    keys: HashSet<OperatorKey>,
    provider: Arc<CryptoProvider>,
}

impl Pinned {
    fn check_key(&self, spki: &[u8]) -> Result<(), Error> {
        match operator_key(spki) {
            Some(key) if self.keys.contains(&key) => Ok(()),
            _ => Err(CertificateError::ApplicationVerificationFailure.into()),
        }
    }
}

/// The methods that rustls's two verifier traits have in common.
macro_rules! signed_by_raw_key {
    () => {
        fn verify_tls12_signature(
            &self,
            _: &[u8],
            _: &CertificateDer<'_>,
            _: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            Err(rustls::PeerIncompatible::Tls12NotOffered.into())
        }

        fn verify_tls13_signature(
            &self,
            message: &[u8],
            spki: &CertificateDer<'_>,
            signature: &DigitallySignedStruct,
        ) -> Result<HandshakeSignatureValid, Error> {
            let spki = SubjectPublicKeyInfoDer::from(spki.as_ref());
            let algorithms = &self.provider.signature_verification_algorithms;
            verify_tls13_signature_with_raw_key(message, &spki, signature, algorithms)
        }

        fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
            vec![SignatureScheme::ED25519]
        }

        fn requires_raw_public_keys(&self) -> bool {
            true
        }
    };
}

impl ServerCertVerifier for Pinned {
    signed_by_raw_key!();

    fn verify_server_cert(
        &self,
        spki: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        self.check_key(spki).map(|()| ServerCertVerified::assertion())
    }
}

impl ClientCertVerifier for Pinned {
    signed_by_raw_key!();

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        spki: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, Error> {
        self.check_key(spki).map(|()| ClientCertVerified::assertion())
    }
}
