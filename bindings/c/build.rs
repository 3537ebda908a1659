//! Gives the shared library the name that `install.sh` installs it under.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Before 1.0, each minor release may change the layout of a struct.
    let abi = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    if var("CARGO_CFG_TARGET_OS").as_deref() == Ok("linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libquorate.so.{abi}");
    }
}
