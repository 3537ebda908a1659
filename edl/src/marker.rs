//! What an image says about itself, in a section of its own.

/// The instructions that an image was compiled for. An enclave cannot ask the processor what it has, and
/// would crash at the first one that is missing. Each set includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Instructions {
    /// AVX2, BMI1, BMI2 and ADX, which every SGX server has.
    Avx2 = 0,
    /// The SHA extensions too.
    Sha = 1,
    /// AVX-512 F, VL and IFMA too.
    Ifma = 2,
}

impl Instructions {
    /// Every set, from the smallest.
    pub const ALL: [Self; 3] = [Self::Avx2, Self::Sha, Self::Ifma];

    /// The value of `SGX_CPU` that builds such an image.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Avx2 => "avx2",
            Self::Sha => "sha",
            Self::Ifma => "ifma",
        }
    }
}

/// The host enters no enclave without it, since another interface would misread the ECALLs' arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Marker {
    /// The version of the calls that the image answers.
    pub interface: u8,
    /// The image runs in Intel's simulator.
    pub simulation: bool,
    /// The image was built with hardening against load value injection.
    pub hardened: bool,
    /// What the processor must have.
    pub instructions: Instructions,
}

impl Marker {
    /// The ELF section that holds the marker.
    pub const SECTION: &str = ".quorate";

    /// Rises with every change to `quorate.edl` or to the calls that it carries. Keys leave an image only
    /// by a handover, so hosts must go on opening, using and releasing keys in every released interface.
    pub const INTERFACE: u8 = 2;

    /// Encodes the marker.
    pub const fn to_bytes(self) -> [u8; 4] {
        [self.interface, self.simulation as u8, self.hardened as u8, self.instructions as u8]
    }

    /// Decodes the marker of an image with this interface or an earlier one.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (&[interface, simulation @ 0..=1, hardened @ 0..=1], rest) = bytes.split_first_chunk()? else {
            return None;
        };
        let instructions = match (interface, rest) {
            (1, []) => Instructions::Avx2,
            (Self::INTERFACE, &[code]) => *Instructions::ALL.get(usize::from(code))?,
            _ => return None,
        };
        Some(Self { interface, simulation: simulation == 1, hardened: hardened == 1, instructions })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_released_marker_is_read_and_no_other() {
        let first =
            Marker { interface: 1, simulation: false, hardened: true, instructions: Instructions::Avx2 };
        assert_eq!(Marker::from_bytes(&[1, 0, 1]), Some(first));
        for instructions in Instructions::ALL {
            let marker =
                Marker { interface: Marker::INTERFACE, simulation: true, hardened: false, instructions };
            assert_eq!(Marker::from_bytes(&marker.to_bytes()), Some(marker));
        }
        for other in
            [&[][..], &[0, 0, 0], &[1, 2, 0], &[1, 0, 0, 0], &[2, 0, 0], &[2, 0, 0, 3], &[3, 0, 0, 0]]
        {
            assert_eq!(Marker::from_bytes(other), None, "{other:?}");
        }
    }
}
