//! Checks the evidence that enclaves give of themselves.
