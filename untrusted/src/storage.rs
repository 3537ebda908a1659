//! Members' directories.
