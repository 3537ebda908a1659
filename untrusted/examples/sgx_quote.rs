//! Writes a quote from this machine to a file: `sgx_quote IMAGE OUT`.

use std::process::ExitCode;
use std::{env, fs};

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let [image, out] = &arguments[..] else { return Err("usage: sgx_quote IMAGE OUT".into()) };
    Ok(fs::write(out, quorate::Backend::sgx(image)?.sample_quote()?)?)
}

fn main() -> ExitCode {
    match run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
