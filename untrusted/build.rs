//! Links Intel's untrusted runtime when the `sgx` feature is on.

use std::env;

fn main() -> Result<(), String> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(sgx_simulation)");
    if env::var_os("CARGO_FEATURE_SGX").is_none() {
        return Ok(());
    }
    println!("cargo::rerun-if-env-changed=SGX_SDK");
    println!("cargo::rerun-if-env-changed=SGX_MODE");
    let sdk = env::var("SGX_SDK").unwrap_or_else(|_| "/opt/intel/sgxsdk".into());
    println!("cargo::rustc-link-search=native={sdk}/lib64");
    match env::var("SGX_MODE").as_deref().unwrap_or("HW") {
        "HW" => println!("cargo::rustc-link-lib=dylib=sgx_urts"),
        "SIM" => println!("cargo::rustc-link-lib=dylib=sgx_urts_sim\ncargo::rustc-cfg=sgx_simulation"),
        other => return Err(format!("SGX_MODE is {other}, and must be HW or SIM")),
    }
    Ok(())
}
