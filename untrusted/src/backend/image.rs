//! Reading a signed SGX image, without Intel's SDK.

use std::path::Path;

use elf::ElfBytes;
use elf::endian::LittleEndian;
use quorate_common::{EnclaveKind, Error, Result};
use quorate_edl::Marker;

use crate::file;

// Offsets in the note that `sgx_sign` fills: the note's header and name, then the SDK's `metadata_t`,
// which holds the processor's SIGSTRUCT.
const METADATA: usize = 12 + b"sgx_metadata\0".len();
const METADATA_MAGIC: u64 = 0x86a8_0294_635d_0e4c;
const SIGSTRUCT: usize = METADATA + 64;
const ATTRIBUTES: usize = SIGSTRUCT + 928;
const ATTRIBUTE_MASK: usize = SIGSTRUCT + 944;
const ENCLAVE_HASH: usize = SIGSTRUCT + 960;
const DEBUG: u8 = 1 << 1;

/// What a signed SGX image says about itself. Reading one needs neither the SDK nor the `sgx` feature.
///
/// These are the signer's claims, and the processor refuses to start an image whose measurement is not
/// the claimed one. To learn what code a measurement stands for, build the image yourself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SgxImage {
    measurement: [u8; 32],
    debug: bool,
    pub(super) marker: Marker,
}

impl SgxImage {
    /// Reads an image from its bytes.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let invalid =
            |problem| Error::invalid("enclave image", format!("{problem}; build one with `make enclave`"));
        let file = ElfBytes::<LittleEndian>::minimal_parse(bytes)
            .map_err(|_| invalid("this is not an ELF file, or it is cut short"))?;
        let section = |name| Some(file.section_data(&file.section_header_by_name(name).ok()??).ok()?.0);
        let note = section(".note.sgxmeta").ok_or_else(|| invalid("this is not an SGX enclave"))?;
        let marker = (section(Marker::SECTION).and_then(Marker::from_bytes))
            .ok_or_else(|| invalid("this enclave is not Quorate's, or is from a later release"))?;
        Self::signed(note, marker).ok_or_else(|| invalid("this enclave is not signed"))
    }

    fn signed(note: &[u8], marker: Marker) -> Option<Self> {
        if u64::from_le_bytes(*note.get(METADATA..)?.first_chunk()?) != METADATA_MAGIC {
            return None;
        }
        // A flag outside the mask is the host's to choose.
        let debug = (note.get(ATTRIBUTES)? | !note.get(ATTRIBUTE_MASK)?) & DEBUG != 0;
        Some(Self { measurement: *note.get(ENCLAVE_HASH..)?.first_chunk()?, debug, marker })
    }

    /// The measurement (MRENCLAVE), which a roster's policy names and to which keys are sealed.
    pub fn measurement(&self) -> [u8; 32] {
        self.measurement
    }

    /// Whether it is for the simulator or for hardware.
    pub fn kind(&self) -> EnclaveKind {
        if self.marker.simulation { EnclaveKind::Simulation } else { EnclaveKind::Dcap }
    }

    /// Whether its signature lets a host start it as a debug enclave, which no policy accepts.
    pub fn is_debug(&self) -> bool {
        self.debug
    }

    /// Whether it was built with hardening against load value injection.
    pub fn is_hardened(&self) -> bool {
        self.marker.hardened
    }

    /// The value of `SGX_CPU` that it was built with, which says what its processor must have.
    pub fn cpu(&self) -> &'static str {
        self.marker.instructions.name()
    }

    /// Refuses an image whose set-up calls this release does not speak. It still opens and releases keys.
    #[doc(hidden)]
    pub fn check_makes_keys(&self) -> Result<()> {
        if self.marker.interface == Marker::INTERFACE {
            return Ok(());
        }
        Err(Error::invalid(
            "enclave image",
            format!(
                "the image with measurement {} is from an earlier release (interface {}), so it can open its keys \
                 and hand them over, but not make new ones; build this release's with `make enclave`, and in a \
                 handover name the old one with --from-enclave",
                hex::encode(self.measurement),
                self.marker.interface
            ),
        ))
    }
}

/// The image at `path`, and its bytes.
pub(super) fn read(path: &Path) -> Result<(SgxImage, Vec<u8>)> {
    /// Far above any real image.
    const MAX_IMAGE: usize = 64 << 20;

    let bytes = file::read(path, "an enclave image", MAX_IMAGE).map_err(file::at(path))?;
    Ok((SgxImage::from_bytes(&bytes).map_err(|cause| in_file(path, cause))?, bytes))
}

pub(super) fn in_file(path: &Path, cause: Error) -> Error {
    cause.in_file(file::escape(&path.display().to_string()))
}

#[cfg(test)]
impl SgxImage {
    pub(super) fn with_marker(marker: &[u8]) -> Self {
        Self { measurement: [7; 32], debug: false, marker: Marker::from_bytes(marker).unwrap() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_files_are_refused_by_name() {
        let problem = |result: Result<SgxImage>| result.unwrap_err().to_string();
        let at = |path: &str| read(path.as_ref()).map(|(image, _)| image);
        assert!(problem(SgxImage::from_bytes(b"")).contains("not an ELF file"));
        assert!(problem(SgxImage::from_bytes(b"\x7fELF\x02\x01\x01")).contains("cut short"));
        assert!(problem(at("no-such.so")).starts_with("no-such.so: "));
        if cfg!(target_os = "linux") {
            assert!(problem(at("/bin/sh")).contains("not an SGX enclave"));
        }
    }

    #[test]
    fn an_image_of_the_first_release_makes_no_new_keys() {
        let check = |marker: &[u8]| SgxImage::with_marker(marker).check_makes_keys();
        assert!(check(&[1, 0, 1]).unwrap_err().to_string().contains("earlier release (interface 1)"));
        assert_eq!(check(&[2, 0, 1, 0]), Ok(()));
    }

    #[test]
    fn an_image_is_debug_unless_its_signature_forbids_that() {
        let marker = Marker::from_bytes(&[2, 0, 1, 0]).unwrap();
        let mut note = vec![0; 2048];
        assert_eq!(SgxImage::signed(&note, marker), None);
        note[METADATA..][..8].copy_from_slice(&METADATA_MAGIC.to_le_bytes());
        for (flag, mask, debug) in [(0, DEBUG, false), (0, 0, true), (DEBUG, DEBUG, true)] {
            (note[ATTRIBUTES], note[ATTRIBUTE_MASK]) = (flag, mask);
            assert_eq!(SgxImage::signed(&note, marker).unwrap().is_debug(), debug);
        }
        assert_eq!(SgxImage::signed(&note[..ENCLAVE_HASH + 31], marker), None);
    }
}
