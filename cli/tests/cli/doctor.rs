//! `doctor`, on machines that are made of files.

use crate::harness::Sandbox;

fn machine(vendor: &str, flags: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    std::fs::create_dir_all(sandbox.path("root/proc")).unwrap();
    let cpuinfo =
        format!("vendor_id : {vendor}\nmodel name : Model \x1b[2J7\nflags : avx2 bmi1 bmi2 adx {flags}\n");
    sandbox.write("root/proc/cpuinfo", cpuinfo);
    sandbox
}

#[test]
fn a_machine_without_sgx_is_told_so_and_what_still_works() {
    let sandbox = machine("AuthenticAMD", "sha_ni avx512f avx512dq avx512vl avx512ifma");
    let run = sandbox.run("doctor --root root");
    run.exits(1).says("this machine has no SGX");
    let text = String::from_utf8_lossy(&run.stdout);
    assert!(
        text.contains("What still works") && text.contains("standard keys") && !text.contains('\x1b'),
        "{text}"
    );
    assert!(!text.contains("install"), "no package would help: {text}");

    let json = sandbox.run("doctor --root root --json").exits(1).json();
    assert_eq!(
        (&json["sgx"], &json["ok"], &json["best_sgx_cpu"]),
        (&false.into(), &false.into(), &"ifma".into())
    );
}

#[test]
fn each_failed_line_has_a_remedy() {
    let json = machine("GenuineIntel", "sgx sgx_lc").run("doctor --root root --json").exits(1).json();
    let failed: Vec<_> =
        json["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "failed").collect();
    let names: Vec<_> = failed.iter().map(|check| check["name"].as_str().unwrap()).collect();
    assert!(names.starts_with(&["device", "runtime", "provisioning", "quoting"]), "{names:?}");
    assert!(failed.iter().all(|check| check["remedy"].is_string()));
}

#[test]
fn a_file_that_is_no_image_is_a_wrong_call() {
    let sandbox = machine("AuthenticAMD", "");
    sandbox.run("doctor --enclave absent.so").exits(2).says("absent.so");
    sandbox.run("doctor --enclave root/proc/cpuinfo").exits(2).says("not an ELF file");
}

#[cfg(feature = "sgx")]
#[test]
#[ignore = "needs an enclave image: run `make test-sgx`"]
fn the_image_is_loaded_and_asked_for_a_quote() {
    let json =
        Sandbox::new().run(&format!("doctor --json --enclave {}", crate::harness::enclave().unwrap())).json();
    let status = |name| {
        json["checks"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap()["status"]
            .clone()
    };
    assert_eq!([status("program"), status("enclave")], ["ok", "ok"]);
    assert_ne!(status("quote"), "failed");
    assert_eq!(json["measurement"].as_str().unwrap().len(), 64);
}
