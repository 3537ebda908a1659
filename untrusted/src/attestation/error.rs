//! Why evidence, or a policy, is refused.

use quorate_common::EnclaveKind;

use super::tcb::Refused;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(not(feature = "dcap"), allow(dead_code))]
pub(crate) enum AttestationError {
    #[error("the evidence is cut, too long, or of no known kind")]
    Malformed,
    #[error("the evidence is of kind {found}, and the roster's policy demands {expected}")]
    Kind { found: EnclaveKind, expected: EnclaveKind },
    #[error("the enclave runs in debug mode, where its host can read it")]
    Debug,
    #[error("the enclave runs in 32-bit mode, where the measured bytes are another program")]
    Mode32,
    #[error("the enclave has measurement {}, which the roster's policy does not list", hex::encode(.0))]
    Measurement([u8; 32]),
    #[error("the evidence binds other keys, another member or another roster")]
    Binding,
    #[error(
        "the enclave runs on the machine with PPID {}, and the roster pins this member to {}; run it there, or \
         put the PPID that `quorate doctor` shows in the roster",
        hex::encode(found),
        hex::encode(pinned)
    )]
    Ppid { found: [u8; 16], pinned: [u8; 16] },
    #[error("the roster pins this member to a PPID, which only a DCAP quote can show")]
    NoPpid,
    #[error("{0}")]
    Tcb(Refused),
    #[error(
        "the quote has no usable certificate for its machine; install libsgx-dcap-default-qpl there, and name its \
         caching service in /etc/sgx_default_qcnl.conf ({0})"
    )]
    NoCertificate(String),
    #[error("the quote does not verify with the collateral: {0}")]
    Quote(String),
    #[error("there is no collateral for the processor with FMSPC {0}; add that machine's")]
    NoCollateral(String),
    #[error(
        "the collateral has no revocation list from {0}, which certified the machine; add that machine's"
    )]
    NoRevocationList(String),
    #[error("the collateral cannot be read: {0}; fetch it again with trusted/sgx/tools/collateral.py")]
    Collateral(String),
    #[error(
        "the collateral for FMSPC {fmspc} is not as Intel signed it ({cause}); fetch it again, and do not edit it"
    )]
    Unsigned { fmspc: String, cause: String },
    #[error(
        "the collateral for FMSPC {fmspc} expired at {until}, and is needed at {at}; fetch new collateral"
    )]
    Expired { fmspc: String, until: String, at: String },
    #[error(
        "the collateral for FMSPC {fmspc} is valid only from {from}, and is needed at {at}; choose a later start"
    )]
    NotYetValid { fmspc: String, from: String, at: String },
    #[cfg(not(feature = "dcap"))]
    #[error("this program cannot verify DCAP quotes; build it with `--features dcap`")]
    Unsupported,
}
