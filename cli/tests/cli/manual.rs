//! The manual's commands, run as they are written.

use crate::harness::Sandbox;

fn commands() -> String {
    let blocks = include_str!("../../../docs/cli.md").split("```sh\n").skip(1);
    blocks.map(|rest| rest.split("```").next().unwrap()).collect()
}

#[test]
#[ignore = "needs OpenSSL"]
fn the_command_reference_runs_from_top_to_bottom() {
    assert!(Sandbox::new().script(&commands()).ok().line().contains("I bid 40"));
}

#[test]
fn its_quorate_commands_need_no_other_tool() {
    let script =
        commands().lines().filter(|line| !line.starts_with("openssl ")).collect::<Vec<_>>().join("\n");
    assert!(Sandbox::new().script(&script).ok().line().contains("I bid 40"));
}
