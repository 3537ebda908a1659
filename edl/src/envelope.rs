//! The outside of a sealed file, which is the same for every back end.
//!
//! It names the kind of enclave that wrote the file and ends in a checksum. That protects nothing.
//! It lets a refusal tell a damaged file from a foreign one, which have different remedies.

use alloc::format;
use alloc::vec::Vec;
use core::fmt::Display;

use quorate_common::internal::base::wire::Format;
use quorate_common::internal::math::transcript::Transcript;
use quorate_common::{EnclaveKind, Error, Refusal, RefusalKind};

const FORMAT: Format = Format { what: "sealed file", magic: *b"QRsl", version: 1 };

fn checksum(bytes: &[u8]) -> [u8; 32] {
    Transcript::new("sealed file checksum").bytes(bytes).digest()
}

/// Wraps what an enclave of this kind has sealed.
pub fn wrap(kind: EnclaveKind, body: &[u8]) -> Vec<u8> {
    let mut out = FORMAT.writer(1 + body.len() + 32);
    out.u8(kind.code()).raw(body);
    let sum = checksum(out.as_bytes());
    out.raw(&sum);
    out.finish()
}

fn refuse(detail: impl Display) -> Refusal {
    Refusal::new(RefusalKind::Sealed, format!("{detail}"))
}

/// The kind of enclave that wrote an intact file, and its body.
pub fn read(file: &[u8]) -> Result<(EnclaveKind, &[u8]), Refusal> {
    // The version comes first, since a later one may end in another checksum.
    if let Err(error @ Error::Version { .. }) = FORMAT.reader(file) {
        return Err(refuse(error));
    }
    let intact = file.split_last_chunk().filter(|(content, sum)| checksum(content) == **sum);
    let (content, _) = intact.ok_or_else(|| {
        refuse("the sealed state is changed or cut short, or is some other file; restore it from a backup")
    })?;
    let mut reader = FORMAT.reader(content).map_err(refuse)?;
    Ok((reader.u8().and_then(EnclaveKind::from_code).map_err(refuse)?, reader.rest()))
}

/// The body of an intact file that an enclave of this kind wrote.
pub fn open(kind: EnclaveKind, file: &[u8]) -> Result<&[u8], Refusal> {
    let (writer, body) = read(file)?;
    if writer == kind {
        return Ok(body);
    }
    let (author, remedy) = match writer {
        EnclaveKind::Software => ("the software back end", "open it without an enclave image"),
        EnclaveKind::Simulation => ("a simulated SGX enclave", "open it with the image that sealed it"),
        _ => ("an SGX hardware enclave", "open it with the image that sealed it, on the same machine"),
    };
    Err(refuse(format_args!("the sealed state was written by {author}; {remedy}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_changed_bit_and_every_cut_is_refused_by_name() {
        let file = wrap(EnclaveKind::Software, b"keys");
        assert_eq!(open(EnclaveKind::Software, &file).unwrap(), b"keys");
        for bit in 0..8 * file.len() {
            let mut changed = file.clone();
            changed[bit / 8] ^= 1 << (bit % 8);
            let detail = |damaged| open(EnclaveKind::Software, damaged).unwrap_err().detail;
            assert!(detail(&file[..bit / 8]).contains("changed or cut"));
            assert!(detail(&changed).contains(if bit / 8 == 4 {
                "format version"
            } else {
                "changed or cut"
            }));
        }
    }

    #[test]
    fn a_file_from_another_kind_of_enclave_names_its_author() {
        let detail = |writer, reader| open(reader, &wrap(writer, b"keys")).unwrap_err().detail;
        assert!(detail(EnclaveKind::Software, EnclaveKind::Dcap).contains("software back end"));
        assert!(detail(EnclaveKind::Simulation, EnclaveKind::Dcap).contains("simulated"));
        assert!(detail(EnclaveKind::Dcap, EnclaveKind::Software).contains("hardware"));
    }
}
