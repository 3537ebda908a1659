//! The manual's commands, run as they are written.

use std::path::Path;
use std::process::Command;

use crate::harness::Sandbox;

fn blocks(page: &str, language: &str) -> Vec<String> {
    page.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().into())
        .collect()
}

#[test]
fn the_command_reference_runs_from_top_to_bottom() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/cli.md"));
    let (Ok(page), Ok(_)) = (page, Command::new("openssl").arg("version").output()) else {
        return eprintln!("skipped: needs the repository's docs, and OpenSSL");
    };
    let sandbox = Sandbox::new();
    let programs = Path::new(env!("CARGO_BIN_EXE_quorate")).parent().unwrap();
    let run = Command::new("sh")
        .args(["-exc", &blocks(&page, "sh").concat()])
        .env("PATH", format!("{}:{}", programs.display(), std::env::var("PATH").unwrap()))
        .current_dir(sandbox.path("."))
        .output()
        .unwrap();
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));
    assert!(String::from_utf8_lossy(&run.stdout).contains("I bid 40"));
    sandbox.run_with("inspect -", blocks(&page, "toml")[0].as_bytes()).ok();
}
