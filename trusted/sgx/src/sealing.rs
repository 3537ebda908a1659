//! Sealing to the measurement: ChaCha20-Poly1305 under a key that the processor derives.
//!
//! Inside the envelope: measurement (32), CPUSVN (16), key id (32), ciphertext, tag (16).

use alloc::format;
use alloc::vec::Vec;

use chacha20poly1305::aead::Aead;
use chacha20poly1305::{ChaCha20Poly1305, KeyInit, Nonce};
use quorate_common::internal::base::wire::{Reader, Writer};
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::{Refusal, RefusalKind, Result};
use quorate_edl::envelope;
use quorate_trusted::Platform;
use sgx_types::{
    SGX_FLAGS_MODE64BIT, SGX_KEYPOLICY_MRENCLAVE, SGX_KEYSELECT_SEAL, TSEAL_DEFAULT_FLAGSMASK,
    TSEAL_DEFAULT_MISCMASK, sgx_key_request_t, sgx_target_info_t,
};
use zeroize::Zeroizing;

use crate::platform::Sgx;

/// What derives a file's key again.
struct Header {
    measurement: [u8; 32],
    /// The microcode's version. The processor refuses a later one than it runs, so that rolling it
    /// back opens nothing.
    cpu_svn: [u8; 16],
    /// Random, so that each key encrypts once and the nonce can be constant.
    key_id: [u8; 32],
}

impl Header {
    fn current() -> Result<Self, Refusal> {
        let body = Sgx.report(&sgx_target_info_t::default(), &[0; 64])?.body;
        Ok(Self { measurement: body.mr_enclave.m, cpu_svn: body.cpu_svn.svn, key_id: [0; 32] })
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self> {
        Ok(Self { measurement: *reader.array()?, cpu_svn: *reader.array()?, key_id: *reader.array()? })
    }

    /// The host chooses only the two fields that the file holds. The policy is the measurement, since
    /// operators sign their own images, and the processor always mixes in DEBUG, so that the same
    /// code in a debug enclave gets another key. Intel's default mask leaves MODE64BIT out, though in
    /// 32-bit mode the same pages are another program.
    fn cipher(&self) -> Result<ChaCha20Poly1305, Refusal> {
        let mut request = sgx_key_request_t {
            key_name: SGX_KEYSELECT_SEAL,
            key_policy: SGX_KEYPOLICY_MRENCLAVE,
            misc_mask: TSEAL_DEFAULT_MISCMASK,
            ..Default::default()
        };
        request.attribute_mask.flags = TSEAL_DEFAULT_FLAGSMASK | SGX_FLAGS_MODE64BIT;
        request.cpu_svn.svn = self.cpu_svn;
        request.key_id.id = self.key_id;
        let key = Transcript::new("sgx sealing key")
            .bytes(Sgx.key(&request)?.as_ref())
            .bytes(&self.cpu_svn)
            .bytes(&self.key_id)
            .secret();
        Ok(ChaCha20Poly1305::new((&*key).into()))
    }
}

pub fn seal(secret: &[u8]) -> Result<Vec<u8>, Refusal> {
    let mut header = Header::current()?;
    Sgx.random(&mut header.key_id)?;
    let ciphertext = (header.cipher()?.encrypt(&Nonce::default(), secret))
        .map_err(|_| Refusal::new(RefusalKind::Platform, "the state is too long to seal"))?;
    let mut body = Writer::with_capacity(size_of::<Header>() + ciphertext.len());
    body.raw(&header.measurement).raw(&header.cpu_svn).raw(&header.key_id).raw(&ciphertext);
    Ok(envelope::wrap(Sgx.kind(), body.as_bytes()))
}

pub fn unseal(sealed: &[u8]) -> Result<Zeroizing<Vec<u8>>, Refusal> {
    let refuse = |detail| Refusal::new(RefusalKind::Sealed, detail);
    let mut reader = Reader::new("sealed state", envelope::open(Sgx.kind(), sealed)?);
    let header = Header::read(&mut reader).map_err(|error| refuse(format!("{error}")))?;
    let own = Header::current()?.measurement;
    if header.measurement != own {
        return Err(refuse(format!(
            "the sealed state is from another build, with measurement {}, and this image has {}; open it \
             with that build's image, and move to this one by a handover",
            hex::encode(header.measurement),
            hex::encode(own),
        )));
    }
    header.cipher()?.decrypt(&Nonce::default(), reader.rest()).map(Zeroizing::new).map_err(|_| {
        refuse(
            "the sealed state is from another machine, or was altered; open it where it was sealed, or \
             replace this member by a handover. A new mainboard, an SGX factory reset, a changed owner epoch \
             and a virtual machine's move to another host each make another machine"
                .into(),
        )
    })
}
