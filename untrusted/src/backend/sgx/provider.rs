//! Fetches this machine's collateral through Intel's quote provider library, from the caching service that
//! already gives the machine its certificate.

use std::ffi::{CString, c_char};
use std::{mem, ptr, slice};

use dcap_qvl::QuoteCollateralV3;
use quorate_common::{Error, Result};

use super::quoting::{check, not_loaded};
use crate::attestation::Machine;

/// Intel's quoting library tries these names too. Azure's provider has only the second.
const FILES: [&str; 2] = ["libdcap_quoteprov.so.1", "libdcap_quoteprov.so"];

/// A pointer and a size in `sgx_ql_qve_collateral_t`.
#[repr(C)]
struct Part {
    bytes: *const u8,
    size: u32,
}

/// `sgx_ql_qve_collateral_t`, whose seven parts each take 16 bytes with their padding.
#[repr(C)]
struct Provided {
    version: u32,
    tee_type: u32,
    parts: [Part; 7],
}

struct Provider {
    get: unsafe extern "C" fn(*const u8, u16, *const c_char, *mut *mut Provided) -> u32,
    free: unsafe extern "C" fn(*mut Provided) -> u32,
}

/// The collateral, as the JSON that a roster holds.
pub(in crate::backend) fn fetch_collateral(machine: &Machine) -> Result<Vec<u8>> {
    let [first, second] = FILES;
    // SAFETY: the library's initialisers ask nothing of the caller, and the types are those of its header. It is
    // never unloaded, so the pointers stay valid.
    let provider = (|| unsafe {
        let library = libloading::Library::new(first).or_else(|_| libloading::Library::new(second))?;
        let library = mem::ManuallyDrop::new(library);
        Ok(Provider {
            get: *library.get("sgx_ql_get_quote_verification_collateral")?,
            free: *library.get("sgx_ql_free_quote_verification_collateral")?,
        })
    })();
    provider.map_err(|error| not_loaded(&error, "libsgx-dcap-default-qpl"))?.fetch(machine)
}

impl Provider {
    fn fetch(&self, machine: &Machine) -> Result<Vec<u8>> {
        let (authority, mut provided) =
            (CString::new(machine.authority).unwrap_or_default(), ptr::null_mut());
        // SAFETY: the function reads six bytes and a string, and writes one pointer.
        check(unsafe { (self.get)(machine.fmspc.as_ptr(), 6, authority.as_ptr(), &mut provided) })?;
        // SAFETY: until it is freed, the structure is the library's word for where each part lies.
        let parts = unsafe {
            let copy = |part: &Part| match part.bytes.is_null() {
                true => Vec::new(),
                false => slice::from_raw_parts(part.bytes, part.size as usize).to_vec(),
            };
            let parts = provided.as_ref().map(|provided| provided.parts.each_ref().map(copy));
            (self.free)(provided);
            parts
        };
        (parts.and_then(collateral).and_then(|collateral| serde_json::to_vec(&collateral).ok())).ok_or_else(|| {
            Error::Backend(
                "the caching service's collateral cannot be read; use version 4 of its API, or name a file from \
                 trusted/sgx/tools/collateral.py in QUORATE_COLLATERAL"
                    .into(),
            )
        })
    }
}

fn collateral(parts: [Vec<u8>; 7]) -> Option<QuoteCollateralV3> {
    let [pck_chain, root_crl, pck_crl, tcb_chain, tcb_info, qe_chain, qe_identity] = parts;
    let (tcb_info, tcb_info_signature) = signed(&text(&tcb_info)?, "tcbInfo")?;
    let (qe_identity, qe_identity_signature) = signed(&text(&qe_identity)?, "enclaveIdentity")?;
    Some(QuoteCollateralV3 {
        pck_crl_issuer_chain: text(&pck_chain)?,
        root_ca_crl: revocation_list(&root_crl)?,
        pck_crl: revocation_list(&pck_crl)?,
        tcb_info_issuer_chain: text(&tcb_chain)?,
        tcb_info,
        tcb_info_signature,
        qe_identity_issuer_chain: text(&qe_chain)?,
        qe_identity,
        qe_identity_signature,
        pck_certificate_chain: None,
    })
}

fn text(part: &[u8]) -> Option<String> {
    Some(str::from_utf8(part).ok()?.trim_end_matches('\0').into())
}

/// Version 3.0 of the structure has DER in hex, and 3.1 has DER. The library ends both with a zero.
fn revocation_list(part: &[u8]) -> Option<Vec<u8>> {
    use x509_cert::der::{AnyRef, Decode, Encode, SliceReader};

    match text(part).and_then(|text| hex::decode(text.trim()).ok()) {
        Some(der) => Some(der),
        None => AnyRef::decode(&mut SliceReader::new(part).ok()?).ok()?.to_der().ok(),
    }
}

/// Splits `{"NAME":{...},"signature":"..."}`. The signature covers the inner object's very bytes.
fn signed(response: &str, name: &str) -> Option<(String, Vec<u8>)> {
    let whole: serde_json::Value = serde_json::from_str(response).ok()?;
    let rest = response.split_once(&format!("\"{name}\""))?.1.trim_start().strip_prefix(':')?.trim_start();
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<serde_json::Value>();
    values.next()?.ok()?;
    Some((rest.get(..values.byte_offset())?.into(), hex::decode(whole.get("signature")?.as_str()?).ok()?))
}

/// The real library needs a caching service. This holds the calls to its header, with a stand-in.
#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use super::*;

    const PARTS: [&[u8]; 7] = [
        b"pck chain\0",
        b"30020500\0",
        b"\x30\x02\x05\x00\0",
        b"tcb chain\0",
        b"{\"tcbInfo\":{\"z\":1, \"a\":\"}\"},\"signature\":\"0102\"}\0",
        b"qe chain\0",
        b"{\"signature\":\"03\", \"enclaveIdentity\" : {}}\0",
    ];

    unsafe extern "C" fn get(
        fmspc: *const u8,
        size: u16,
        authority: *const c_char,
        out: *mut *mut Provided,
    ) -> u32 {
        let parts = PARTS.map(|part| Part { bytes: part.as_ptr(), size: part.len() as u32 });
        // SAFETY: the caller passes `size` bytes, a string and room for a pointer.
        unsafe {
            if slice::from_raw_parts(fmspc, size.into()) != [9; 6] || CStr::from_ptr(authority) != c"platform"
            {
                return 0xe062;
            }
            *out = Box::into_raw(Box::new(Provided { version: 3, tee_type: 0, parts }));
        }
        0
    }

    unsafe extern "C" fn free(provided: *mut Provided) -> u32 {
        // SAFETY: the caller passes what `get` gave it.
        drop(unsafe { Box::from_raw(provided) });
        0
    }

    #[test]
    fn the_signed_bytes_reach_the_collateral_unchanged() {
        let fetch =
            |fmspc| Provider { get, free }.fetch(&Machine { ppid: [0; 16], fmspc, authority: "platform" });
        let found: QuoteCollateralV3 = serde_json::from_slice(&fetch([9; 6]).unwrap()).unwrap();
        assert_eq!((found.tcb_info.as_str(), found.qe_identity.as_str()), (r#"{"z":1, "a":"}"}"#, "{}"));
        assert_eq!((found.tcb_info_signature, found.qe_identity_signature), (vec![1, 2], vec![3]));
        assert_eq!([found.root_ca_crl, found.pck_crl], [[0x30, 2, 5, 0]; 2]);
        let chains =
            [found.pck_crl_issuer_chain, found.tcb_info_issuer_chain, found.qe_identity_issuer_chain];
        assert_eq!(chains, ["pck chain", "tcb chain", "qe chain"]);
        assert!(fetch([8; 6]).unwrap_err().to_string().contains("nothing for this machine"));
    }
}
