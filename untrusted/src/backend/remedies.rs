//! What each status of Intel's libraries means, and what an operator can do about it.
//!
//! One status can stand for several causes: the runtime says "no device" for a missing processor
//! feature and for a missing group alike. Then the machine itself is asked.

use quorate_common::Error;

use super::doctor::Host;

/// Values of `sgx_status_t`, from `sgx_error.h`.
pub(super) mod runtime {
    pub const UNEXPECTED: u32 = 0x1;
    pub const INVALID_PARAMETER: u32 = 0x2;
    pub const OUT_OF_MEMORY: u32 = 0x3;
    pub const ENCLAVE_LOST: u32 = 0x4;
    pub const FEATURE_NOT_SUPPORTED: u32 = 0x8;
    pub const MEMORY_MAP_FAILURE: u32 = 0xa;
    pub const ENCLAVE_CRASHED: u32 = 0x1006;
    pub const STACK_OVERRUN: u32 = 0x1009;
    pub const UNDEFINED_SYMBOL: u32 = 0x2000;
    pub const INVALID_ENCLAVE: u32 = 0x2001;
    pub const INVALID_ENCLAVE_ID: u32 = 0x2002;
    pub const INVALID_SIGNATURE: u32 = 0x2003;
    pub const OUT_OF_EPC: u32 = 0x2005;
    pub const NO_DEVICE: u32 = 0x2006;
    pub const MEMORY_MAP_CONFLICT: u32 = 0x2007;
    pub const INVALID_METADATA: u32 = 0x2009;
    pub const DEVICE_BUSY: u32 = 0x200c;
    pub const INVALID_VERSION: u32 = 0x200d;
    pub const MODE_INCOMPATIBLE: u32 = 0x200e;
    pub const INVALID_MISC: u32 = 0x2010;
    pub const INVALID_LAUNCH_TOKEN: u32 = 0x2011;
    pub const INVALID_ATTRIBUTE: u32 = 0x3002;
    pub const SERVICE_UNAVAILABLE: u32 = 0x4001;
    pub const SERVICE_TIMEOUT: u32 = 0x4002;
    pub const SERVICE_INVALID_PRIVILEGE: u32 = 0x4004;
    pub const UPDATE_NEEDED: u32 = 0x4006;
    pub const NO_PRIVILEGE: u32 = 0x5002;
    /// Ours: the ECALL returned, but without a reply.
    pub const BAD_REPLY: u32 = u32::MAX;
}

/// Values of `quote3_error_t`, from `sgx_ql_lib_common.h`.
pub(super) mod quoting {
    pub const OUT_OF_MEMORY: u32 = 0xe003;
    pub const INTERFACE_UNAVAILABLE: u32 = 0xe00d;
    pub const PLATFORM_LIB_UNAVAILABLE: u32 = 0xe00e;
    pub const ATT_KEY_NOT_INITIALIZED: u32 = 0xe00f;
    pub const ATT_KEY_CERT_DATA_INVALID: u32 = 0xe010;
    pub const NO_PLATFORM_CERT_DATA: u32 = 0xe011;
    pub const OUT_OF_EPC: u32 = 0xe012;
    pub const ERROR_REPORT: u32 = 0xe013;
    pub const ENCLAVE_LOST: u32 = 0xe014;
    pub const INVALID_REPORT: u32 = 0xe015;
    pub const ENCLAVE_LOAD_ERROR: u32 = 0xe016;
    pub const KEY_CERTIFICATION_ERROR: u32 = 0xe018;
    pub const NETWORK_ERROR: u32 = 0xe019;
    pub const MESSAGE_ERROR: u32 = 0xe01a;
    pub const NO_QUOTE_COLLATERAL_DATA: u32 = 0xe01b;
    pub const INVALID_PRIVILEGE: u32 = 0xe035;
    pub const NO_DEVICE: u32 = 0xe03f;
    pub const SERVICE_UNAVAILABLE: u32 = 0xe040;
    pub const NETWORK_FAILURE: u32 = 0xe041;
    pub const SERVICE_TIMEOUT: u32 = 0xe042;
    pub const BUSY: u32 = 0xe043;
    pub const UNKNOWN_MESSAGE_RESPONSE: u32 = 0xe044;
    pub const MESSAGE_PARSING_ERROR: u32 = 0xe046;
    pub const PLATFORM_UNKNOWN: u32 = 0xe047;
    pub const UNKNOWN_API_VERSION: u32 = 0xe048;
    pub const CERTS_UNAVAILABLE: u32 = 0xe049;
    pub const QEIDENTITY_NOT_FOUND: u32 = 0xe061;
    pub const TCBINFO_NOT_FOUND: u32 = 0xe062;
    pub const INTERNAL_SERVER_ERROR: u32 = 0xe063;
    pub const ROOT_CA_UNTRUSTED: u32 = 0xe065;
    pub const CONFIG_INVALID_JSON: u32 = 0xe067;
}

/// Explains a failure to load or enter an enclave. The simulator needs nothing of the machine, and gives no `host`.
pub(super) fn of_runtime(status: u32, host: Option<&Host>) -> Error {
    use runtime::*;

    let asks_host = matches!(
        status,
        UNEXPECTED
            | NO_DEVICE
            | NO_PRIVILEGE
            | SERVICE_INVALID_PRIVILEGE
            | SERVICE_UNAVAILABLE
            | MEMORY_MAP_FAILURE
    );
    let found = host.filter(|_| asks_host).and_then(Host::obstacle_to_loading);
    let problem = found.as_deref().unwrap_or(match status {
        ENCLAVE_LOST | INVALID_ENCLAVE_ID => "the enclave keeps being lost; stop the machine from suspending or migrating",
        ENCLAVE_CRASHED | STACK_OVERRUN => "the enclave crashed, and the next call will load it again; report this as a bug",
        BAD_REPLY => "the enclave gave no reply; build the image and this program from one release",
        INVALID_PARAMETER => "the runtime or the kernel refused the enclave's layout or pages; report this as a bug",
        MEMORY_MAP_FAILURE | MEMORY_MAP_CONFLICT => {
            "the enclave's memory cannot be mapped; raise any limit on address space (`ulimit -v`)"
        }
        OUT_OF_MEMORY | OUT_OF_EPC => {
            "there is too little memory for the enclave; free some, run fewer members on this machine, or give SGX \
             more in the firmware settings"
        }
        NO_DEVICE => "Intel's runtime finds no SGX, though its device opens; upgrade libsgx-urts, and run `quorate doctor`",
        NO_PRIVILEGE | SERVICE_INVALID_PRIVILEGE => {
            "the kernel does not let this process start an enclave, though its device opens; look in the audit log \
             for a denial by SELinux, AppArmor or seccomp"
        }
        DEVICE_BUSY => "the processor was interrupted too often while it started the enclave; try again",
        MODE_INCOMPATIBLE => "the image and Intel's runtime differ in SGX_MODE; build both with one",
        INVALID_VERSION | UPDATE_NEEDED => "Intel's runtime is older than the SDK that signed the image; upgrade libsgx-urts",
        INVALID_ENCLAVE | INVALID_SIGNATURE | INVALID_METADATA | UNDEFINED_SYMBOL => {
            "the image is damaged, or was changed after signing; build it again with `make enclave`"
        }
        INVALID_ATTRIBUTE | INVALID_MISC | FEATURE_NOT_SUPPORTED => {
            "the image is signed for features that this processor or kernel lacks; sign it with the unchanged \
             edl/quorate.config.xml, as `make enclave` does"
        }
        SERVICE_UNAVAILABLE | SERVICE_TIMEOUT | INVALID_LAUNCH_TOKEN => {
            "the enclave got no permission to launch; it needs flexible launch control, and the driver of Linux \
             5.11 or later"
        }
        _ => "Intel's SGX runtime failed; run `quorate doctor`, and look the status up in sgx_error.h",
    });
    Error::Backend(format!("{problem} (SGX status {status:#x})"))
}

/// Explains a failure to get a quote or collateral.
pub(super) fn of_quoting(status: u32, host: &Host) -> Error {
    use quoting::*;

    let asks_host =
        matches!(status, INTERFACE_UNAVAILABLE | ENCLAVE_LOAD_ERROR | INVALID_PRIVILEGE | NO_DEVICE);
    let found = asks_host.then(|| host.obstacle_to_quoting()).flatten();
    let problem = found.as_deref().unwrap_or(match status {
        OUT_OF_MEMORY | OUT_OF_EPC => "there is too little memory for Intel's quoting enclave; free some",
        INTERFACE_UNAVAILABLE | ENCLAVE_LOAD_ERROR => {
            "Intel's quoting enclaves cannot be loaded; install libsgx-ae-qe3, libsgx-ae-pce and \
             libsgx-ae-id-enclave again, from the release of libsgx-dcap-ql"
        }
        INVALID_PRIVILEGE | NO_DEVICE => {
            "the process that quotes may not use /dev/sgx_enclave and /dev/sgx_provision; add its user to the \
             groups sgx and sgx_prv"
        }
        PLATFORM_LIB_UNAVAILABLE => "nothing provides this machine's certificate; install libsgx-dcap-default-qpl",
        ATT_KEY_CERT_DATA_INVALID | NO_PLATFORM_CERT_DATA | KEY_CERTIFICATION_ERROR | PLATFORM_UNKNOWN => {
            "the caching service has no valid certificate for this machine; register the machine there with \
             PCKIDRetrievalTool, again after a firmware update"
        }
        CERTS_UNAVAILABLE => {
            "Intel has no certificate for this machine; register the platform with Intel (sgx-ra-service), and \
             check the caching service's API key"
        }
        NO_QUOTE_COLLATERAL_DATA | QEIDENTITY_NOT_FOUND | TCBINFO_NOT_FOUND => {
            "the caching service has nothing for this machine; register the machine there, and refresh its cache"
        }
        NETWORK_ERROR | NETWORK_FAILURE => "the caching service cannot be reached; check `pccs_url` in /etc/sgx_default_qcnl.conf",
        MESSAGE_ERROR | MESSAGE_PARSING_ERROR | UNKNOWN_MESSAGE_RESPONSE | UNKNOWN_API_VERSION | INTERNAL_SERVER_ERROR => {
            "the caching service gave an answer that cannot be used; read its log, and check that `pccs_url` in \
             /etc/sgx_default_qcnl.conf ends in /sgx/certification/v4/"
        }
        ROOT_CA_UNTRUSTED => {
            "the caching service's TLS certificate is not trusted; add its authority to the system's, or set \
             `use_secure_cert` to false in /etc/sgx_default_qcnl.conf, since Intel signs all that it serves"
        }
        CONFIG_INVALID_JSON => "/etc/sgx_default_qcnl.conf is not valid JSON; look for a missing or extra comma",
        SERVICE_UNAVAILABLE | SERVICE_TIMEOUT | BUSY if host.quotes_through_aesm => {
            "SGX_AESM_ADDR is set, and Intel's AESM service does not answer; install libsgx-quote-ex and start \
             aesmd, or unset that variable"
        }
        SERVICE_UNAVAILABLE | SERVICE_TIMEOUT | BUSY => {
            "the caching service says that it or Intel's service is unavailable; read its log, and try again"
        }
        ERROR_REPORT | INVALID_REPORT | ENCLAVE_LOST | ATT_KEY_NOT_INITIALIZED => {
            "the quoting enclave restarted, or refused the report; try again"
        }
        _ => "Intel's quoting library failed; run `quorate doctor`, and look the status up in sgx_ql_lib_common.h",
    });
    Error::Backend(format!("{problem} (quoting status {status:#x})"))
}

#[cfg(test)]
mod tests {
    use super::super::doctor::tests::Fake;
    use super::*;

    #[test]
    fn no_device_is_explained_by_what_the_machine_lacks() {
        let message = |fake: Fake| of_runtime(0x2006, Some(&fake.host())).to_string();
        let denied = message(Fake::server().deny("dev/sgx_enclave"));
        assert!(denied.contains("usermod -aG sgx ") && !denied.contains("firmware"), "{denied}");
        assert!(message(Fake::server().flags("GenuineIntel", "avx2")).contains("firmware"));
        assert!(message(Fake::server().without("dev/sgx_enclave")).contains("--device"));
        assert!(message(Fake::server()).ends_with("`quorate doctor` (SGX status 0x2006)"));

        let noexec = Fake::server().with("proc/self/mounts", "udev /dev devtmpfs rw,noexec 0 0\n");
        assert!(of_runtime(0xa, Some(&noexec.host())).to_string().contains("remount,exec"));
        assert!(of_runtime(0x7777, None).to_string().ends_with("sgx_error.h (SGX status 0x7777)"));
    }

    #[test]
    fn each_failure_of_quoting_names_its_remedy() {
        let server = Fake::server();
        let mut host = server.host();
        for (status, remedy) in [
            (0xe019, "cannot be reached"),
            (0xe040, "caching service says"),
            (0xe049, "register the platform"),
            (0xe065, "use_secure_cert"),
            (0xe067, "not valid JSON"),
        ] {
            assert!(of_quoting(status, &host).to_string().contains(remedy), "{status:#x}");
        }
        host.quotes_through_aesm = true;
        assert!(of_quoting(0xe040, &host).to_string().contains("aesmd"));

        let message = |fake: Fake| of_quoting(0xe016, &fake.host()).to_string();
        assert!(message(Fake::server().deny("dev/sgx_provision")).contains("usermod -aG sgx_prv"));
        assert!(
            message(Fake::server().without("usr/lib64/libsgx_pce.signed.so.1"))
                .contains("install libsgx-ae-pce (")
        );
    }
}
