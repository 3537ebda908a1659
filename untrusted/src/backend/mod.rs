//! Where the trusted code runs.
