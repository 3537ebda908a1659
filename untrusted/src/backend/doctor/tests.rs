use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use tempfile::TempDir;

use super::*;
use crate::SgxImage;

const BASE: &str = "avx2 bmi1 bmi2 adx";

/// A machine made of files.
pub struct Fake {
    root: TempDir,
    /// A device and its `errno`. File modes alone would not stop tests that run as root.
    denied: Option<(&'static str, i32)>,
}

impl Fake {
    /// One with everything in order.
    pub fn server() -> Self {
        let mut fake = Self { root: TempDir::new().unwrap(), denied: None }
            .flags("GenuineIntel", &format!("{BASE} sha_ni sgx sgx_lc"))
            .with("dev/sgx_enclave", "")
            .with("dev/sgx_provision", "")
            .with(
                "proc/self/mounts",
                "a /dev tmpfs noexec 0 0\nb /dev devtmpfs rw 0 0\nc /dev/shm tmpfs noexec 0 0\n",
            )
            .with("proc/self/status", "Name:\tquorate\nUid:\t1000\t1000\t1000\t1000\n")
            .with("etc/passwd", "ann:x:1000:1000::/home/ann:/bin/sh\n")
            .with("etc/ld.so.cache", "\0libc.so.6\0libsgx_urts.so.2\0")
            .with("sys/devices/system/node/node0/x86/sgx_total_bytes", "536870912\n")
            .with("sys/devices/system/node/node1/x86/sgx_total_bytes", "536870912\n");
        for name in
            ["sgx_dcap_ql", "sgx_qe3.signed", "sgx_pce.signed", "sgx_id_enclave.signed", "dcap_quoteprov"]
        {
            fake = fake.with(&format!("usr/lib64/lib{name}.so.1"), "");
        }
        fake
    }

    pub fn with(self, name: &str, content: &str) -> Self {
        let path = self.root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    pub fn without(self, name: &str) -> Self {
        fs::remove_file(self.root.path().join(name)).unwrap();
        self
    }

    /// Linux makes the device only with both of SGX's flags.
    pub fn flags(self, vendor: &str, flags: &str) -> Self {
        if !flags.contains("sgx_lc") {
            fs::remove_file(self.root.path().join("dev/sgx_enclave")).unwrap();
        }
        self.with(
            "proc/cpuinfo",
            &format!("vendor_id\t: {vendor}\nmodel name\t: Model 7\nflags\t\t: {flags}\n"),
        )
    }

    /// Gives a device to its usual group, which has these members.
    fn deny_but_to(mut self, device: &'static str, members: &str) -> Self {
        let path = self.root.path().join(device);
        fs::set_permissions(&path, Permissions::from_mode(0o660)).unwrap();
        self.denied = Some((device, 13));
        let group = if device.ends_with("enclave") { "sgx" } else { "sgx_prv" };
        self.with("etc/group", &format!("{group}:x:{}:{members}\n", fs::metadata(path).unwrap().gid()))
    }

    pub fn deny(self, device: &'static str) -> Self {
        self.deny_but_to(device, "bob")
    }

    pub fn host(&self) -> Host {
        let mut host = Host::under(self.root.path());
        if let Some((device, errno)) = self.denied {
            host.open = Box::new(move |path| match path.ends_with(device) {
                true => Err(io::Error::from_raw_os_error(errno)),
                false => Ok(()),
            });
        }
        host
    }

    /// The one check that is not in order.
    fn finding(&self) -> (&'static str, Verdict, String) {
        let mut checks = self.host().examine().checks;
        checks.retain(|check| check.verdict != Verdict::Ok);
        assert_eq!(checks.len(), 1, "{checks:?}");
        (checks[0].name, checks[0].verdict, checks[0].remedy.clone().unwrap_or_default())
    }
}

#[test]
fn a_server_with_everything_passes_every_check() {
    let report = Fake::server().host().examine();
    assert!(report.has_sgx && report.count(Verdict::Ok) == 8 && report.checks.len() == 8, "{report:?}");
    assert_eq!(report.best_cpu, Some("sha"));
}

#[test]
fn each_missing_thing_fails_its_own_line_with_its_own_remedy() {
    let server = Fake::server;
    let in_a_control_group = Fake { denied: Some(("dev/sgx_enclave", 1)), ..server() };
    let cases = [
        (server().flags("AuthenticAMD", BASE), "processor", "Intel Xeon"),
        (server().flags("GenuineIntel", BASE), "processor", "enable it in the firmware"),
        (server().flags("GenuineIntel", &format!("{BASE} hypervisor")), "processor", "virtual machine"),
        (server().flags("GenuineIntel", "avx2 sgx sgx_lc"), "instructions", "another machine"),
        (server().without("dev/sgx_enclave"), "device", "--device /dev/sgx_enclave"),
        (in_a_control_group, "device", "DeviceAllow"),
        (server().deny("dev/sgx_enclave"), "device", "usermod -aG sgx "),
        (server().deny_but_to("dev/sgx_enclave", "bob,ann"), "device", "this process is older"),
        (server().deny("dev/sgx_enclave").without("etc/group"), "device", "--group-add"),
        (server().deny("dev/sgx_provision"), "provisioning", "usermod -aG sgx_prv"),
        (server().with("proc/self/mounts", "a /dev devtmpfs rw,noexec 0 0\n"), "mount", "remount,exec"),
        (server().without("etc/ld.so.cache"), "runtime", "install libsgx-urts"),
        (server().without("usr/lib64/libdcap_quoteprov.so.1"), "quoting", "install libsgx-dcap-default-qpl"),
    ];
    for (fake, line, remedy) in cases {
        let found = fake.finding();
        assert!(found.0 == line && found.1 == Verdict::Failed && found.2.contains(remedy), "{found:?}");
    }
    let locked = server().flags("GenuineIntel", &format!("{BASE} sgx")).host().examine();
    assert!(locked.checks[0].found.contains("no flexible launch control"));
}

#[test]
fn little_enclave_memory_is_a_warning_and_an_unknown_amount_is_not() {
    let node = |number| format!("sys/devices/system/node/node{number}/x86/sgx_total_bytes");
    let small = Fake::server().without(&node(1)).with(&node(0), "98041856\n");
    assert!(matches!(small.finding(), ("memory", Verdict::Warning, _)));
    assert!(matches!(small.without(&node(0)).finding(), ("memory", Verdict::Unknown, _)));
}

#[test]
fn a_machine_without_proc_has_no_sgx() {
    let report = examine(&Host::under(TempDir::new().unwrap().path()), None).unwrap();
    assert!(!report.has_sgx && report.count(Verdict::Failed) == report.checks.len());
}

#[test]
fn an_image_is_held_against_the_processor() {
    let server = Fake::server();
    let check = |marker: &[u8]| trial::image(&server.host(), &SgxImage::with_marker(marker));
    assert_eq!(check(&[2, 0, 1, 1]).verdict, Verdict::Ok);
    let too_new = check(&[2, 0, 1, 2]);
    assert!(too_new.found.contains("avx512ifma") && too_new.remedy.unwrap().contains("SGX_CPU=sha"));
    assert!(check(&[1, 0, 1]).found.contains("earlier release"));
    assert_eq!([check(&[2, 1, 0, 0]).verdict, check(&[2, 0, 0, 0]).verdict], [Verdict::Warning; 2]);
}

#[cfg(feature = "dcap")]
#[test]
#[ignore = "needs QUORATE_VECTORS"]
fn a_real_quote_shows_its_ppid_and_its_status() {
    let folder = Path::new(&std::env::var_os("QUORATE_VECTORS").unwrap()).join("dcap");
    let read = |name| fs::read(folder.join(name)).unwrap();
    let rate = |collateral, now| {
        let mut report = Report::default();
        let stopped = trial::rate(&mut report, &read("sgx_quote"), |_| collateral, now).err();
        assert_eq!(hex::encode(report.ppid.unwrap()), "d04ec06d4e6d92dc90d0ad3cf5ee2ddf");
        (stopped.or(report.checks.pop()).unwrap(), report.tcb_status)
    };
    let (check, status) = rate(Ok(read("sgx_quote_collateral.json")), 1_751_328_000);
    assert_eq!((check.verdict, status), (Verdict::Warning, Some("ConfigurationAndSWHardeningNeeded")));
    assert!(check.remedy.unwrap().contains(r#"advisories = ["INTEL-SA-00289", "INTEL-SA-00615"]"#));
    let (expired, _) = rate(Ok(read("sgx_quote_collateral.json")), 1_800_000_000);
    assert!(expired.verdict == Verdict::Failed && expired.found.contains("expired"));
    let (unreached, status) = rate(Err(crate::Error::Backend("no service; start it".into())), 0);
    assert_eq!(
        (unreached.verdict, unreached.remedy.as_deref(), status),
        (Verdict::Warning, Some("start it"), None)
    );
}
