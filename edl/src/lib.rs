//! The interface of the enclave.
#![no_std]
