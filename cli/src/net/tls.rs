//! TLS 1.3 in which each side's raw public key (RFC 7250) is its operator key.

use std::collections::HashSet;
use std::sync::Arc;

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
use crate::identity::Identity;

pub type OperatorKey = [u8; 32];

/// Names the version of the link protocol.
const ALPN: &[u8] = b"quorate/1";

/// The DER that comes before the key in an Ed25519 SubjectPublicKeyInfo (RFC 8410, section 4).
const SPKI_PREFIX: [u8; 12] = [0x30, 0x2a, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x03, 0x21, 0x00];

pub fn operator_key(spki: &[u8]) -> Option<OperatorKey> {
    spki.strip_prefix(&SPKI_PREFIX)?.try_into().ok()
}

pub struct Tls {
    provider: Arc<CryptoProvider>,
    key: Arc<CertifiedKey>,
}

impl Tls {
    #[allow(
        deprecated,
        reason = "ring has no post-quantum key exchange, but a link carries nothing that hosts may not see"
    )]
    pub fn new(identity: &Identity) -> Result<Self> {
        let der = identity.to_der()?;
        let signer =
            ring::sign::any_eddsa_type(&PrivatePkcs8KeyDer::from(der.as_slice())).map_err(Failure::system)?;
        let spki = [SPKI_PREFIX.as_slice(), &identity.public()].concat();
        Ok(Self {
            provider: Arc::new(ring::default_provider()),
            key: Arc::new(CertifiedKey::new(vec![spki.into()], signer)),
        })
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
