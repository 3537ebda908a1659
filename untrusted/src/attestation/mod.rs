//! Checks the evidence that enclaves give of themselves.

/// The most bytes in evidence.
pub(crate) const MAX_EVIDENCE: usize = 16 << 10;
