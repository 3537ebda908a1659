//! What Linux says of this machine, through /proc, /sys, /dev and /etc.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{env, iter};

use quorate_edl::{HEAP, Instructions, THREADS};

use super::{Check, Report, instructions};

/// A device, its name under the udev rules of Intel's packages, and its usual group.
struct Device {
    check: &'static str,
    names: [&'static str; 2],
    group: &'static str,
}

const ENCLAVE: Device =
    Device { check: "device", names: ["dev/sgx_enclave", "dev/sgx/enclave"], group: "sgx" };
const PROVISION: Device =
    Device { check: "provisioning", names: ["dev/sgx_provision", "dev/sgx/provision"], group: "sgx_prv" };

/// Intel's files, each with its package. Only a set-up or a handover needs those for quoting.
const RUNTIME: &[(&str, &str)] = &[("libsgx_urts.so", "libsgx-urts")];
const QUOTING: &[(&str, &str)] = &[
    ("libsgx_dcap_ql.so", "libsgx-dcap-ql"),
    ("libsgx_qe3.signed.so", "libsgx-ae-qe3"),
    ("libsgx_pce.signed.so", "libsgx-ae-pce"),
    ("libsgx_id_enclave.signed.so", "libsgx-ae-id-enclave"),
    ("libdcap_quoteprov.so", "libsgx-dcap-default-qpl"),
];
const QUOTING_THROUGH_AESM: &[(&str, &str)] =
    &[("libsgx_dcap_ql.so", "libsgx-dcap-ql"), ("libsgx_quote_ex.so", "libsgx-quote-ex")];
const LIBRARY_FOLDERS: [&str; 6] =
    ["usr/lib/x86_64-linux-gnu", "lib/x86_64-linux-gnu", "usr/lib64", "lib64", "usr/lib", "usr/local/lib"];

/// The heap, a stack for each thread, and about 2 MiB of code.
const ENCLAVE_MEBIBYTES: u64 = ((HEAP >> 20) + THREADS + 2) as u64;

/// Opens a device for reading and writing, and closes it again.
type Open = Box<dyn Fn(&Path) -> io::Result<()>>;

/// A machine, as the files under one root describe it.
pub struct Host {
    root: PathBuf,
    library_path: Vec<PathBuf>,
    /// With `SGX_AESM_ADDR` set, Intel's library has a service make quotes, and needs no access of its own.
    pub(in crate::backend) quotes_through_aesm: bool,
    pub(super) open: Open,
}

impl Host {
    /// The machine that this process runs on.
    pub fn this() -> Self {
        Self {
            library_path: env::var_os("LD_LIBRARY_PATH").iter().flat_map(env::split_paths).collect(),
            quotes_through_aesm: env::var_os("SGX_AESM_ADDR").is_some(),
            ..Self::under("/")
        }
    }

    /// The machine whose /proc, /sys, /dev, /etc and /usr are under `root`.
    pub fn under(root: impl Into<PathBuf>) -> Self {
        let open = Box::new(|path: &Path| File::options().read(true).write(true).open(path).map(drop));
        Self { root: root.into(), library_path: Vec::new(), quotes_through_aesm: false, open }
    }

    /// A file that is missing or closed to us says nothing.
    fn read(&self, name: impl AsRef<Path>) -> String {
        String::from_utf8_lossy(&fs::read(self.root.join(name)).unwrap_or_default()).into()
    }

    /// The value on the first `name: value` line of a file.
    fn field(&self, file: &str, name: &str) -> String {
        let text = self.read(file);
        let mut fields = text.lines().filter_map(|line| line.split_once(':'));
        fields.find(|(key, _)| key.trim() == name).map_or("", |(_, value)| value.trim()).into()
    }

    /// Tells whether the processor has a flag.
    pub(super) fn flags(&self) -> impl Fn(&str) -> bool + use<> {
        let flags = self.field("proc/cpuinfo", "flags");
        move |wanted| flags.split_whitespace().any(|flag| flag == wanted)
    }

    pub(super) fn examine(&self) -> Report {
        let best = instructions::best(self.flags());
        let mut checks = vec![self.processor()];
        checks.push(match best {
            Some(set) => {
                Check::ok("instructions", format!("the fastest image for it has SGX_CPU={}", set.name()))
            }
            None => Check::from_message(
                "instructions",
                instructions::lacks(Instructions::Avx2, self.flags()).unwrap_or_default(),
            ),
        });
        let has_sgx = self.has_sgx();
        // Without SGX the rest would fail too, and mending it would change nothing.
        if has_sgx {
            checks.extend([
                self.device(&ENCLAVE),
                self.mount(),
                self.memory(),
                self.libraries("runtime", RUNTIME),
            ]);
            checks.extend(self.quoting());
        }
        Report { has_sgx, checks, best_cpu: best.map(Instructions::name), ..Report::default() }
    }

    /// The first thing that keeps any enclave from loading, with its remedy.
    #[cfg(any(test, feature = "sgx"))]
    pub(in crate::backend) fn obstacle_to_loading(&self) -> Option<String> {
        [self.processor(), self.device(&ENCLAVE), self.mount()].into_iter().find_map(Check::into_message)
    }

    /// The first thing that keeps Intel's quoting enclaves from loading, with its remedy.
    #[cfg(any(test, feature = "sgx"))]
    pub(in crate::backend) fn obstacle_to_quoting(&self) -> Option<String> {
        self.quoting().into_iter().find_map(Check::into_message)
    }

    fn find(&self, device: &Device) -> Option<&'static str> {
        device.names.into_iter().find(|name| self.root.join(name).exists())
    }

    /// A sandbox may hide the processor's flags and still pass the device through.
    fn has_sgx(&self) -> bool {
        self.flags()("sgx") || self.find(&ENCLAVE).is_some()
    }

    fn processor(&self) -> Check {
        const NAME: &str = "processor";
        let (has, model) = (self.flags(), self.field("proc/cpuinfo", "model name"));
        let model = if model.is_empty() { "this processor".into() } else { model };
        if self.find(&ENCLAVE).is_some() || has("sgx") && has("sgx_lc") {
            return Check::ok(NAME, format!("{model} has SGX, with flexible launch control"));
        }
        if has("sgx") {
            let remedy = "set SGX launch control to unlocked in the firmware, or use a newer processor";
            return Check::failed(NAME, format!("{model} has SGX, but no flexible launch control"), remedy);
        }
        let remedy = if self.field("proc/cpuinfo", "vendor_id") != "GenuineIntel" {
            "use Linux on an Intel Xeon that has SGX"
        } else if has("hypervisor") {
            "this is a virtual machine: choose a type that has SGX, or have its host pass SGX through"
        } else {
            "if the model has SGX, enable it in the firmware, and run Linux 5.11 or later without `nosgx`"
        };
        Check::failed(NAME, format!("{model} offers no SGX"), remedy)
    }

    fn device(&self, device: &Device) -> Check {
        let [usual, _] = device.names;
        let Some(name) = self.find(device) else {
            return Check::failed(
                device.check,
                format!("/{usual} does not exist"),
                format!(
                    "in a container, pass it in with `--device /{usual}`; otherwise run Linux 5.11 or later with \
                     CONFIG_X86_SGX, and look in `dmesg` for sgx"
                ),
            );
        };
        let Err(error) = (self.open)(&self.root.join(name)) else {
            return Check::ok(device.check, format!("/{name} opens"));
        };
        // File modes refuse with EACCES, and a control group with EPERM.
        let remedy = match error.kind() {
            ErrorKind::PermissionDenied if error.raw_os_error() != Some(1) => self.joining(device, name),
            _ => format!(
                "allow the device to this container or service, with `--device /{name}` or `DeviceAllow=`"
            ),
        };
        Check::failed(device.check, format!("/{name} does not open for this user: {error}"), remedy)
    }

    /// How to get into the group that may use a device.
    fn joining(&self, device: &Device, name: &str) -> String {
        let file = fs::metadata(self.root.join(name));
        let Some(gid) =
            file.ok().filter(|file| file.mode() & 0o060 == 0o060).map(|file| file.gid().to_string())
        else {
            let group = device.group;
            return format!(
                "give it to the group {group} with mode 0660, by a udev rule, and join that group"
            );
        };
        // Both files have lines of a name, a password and an id. A group's line ends with its members.
        let entry = |file: &str, id: &str| -> Option<Vec<String>> {
            let text = self.read(file);
            let line = text.lines().find(|line| line.split(':').nth(2) == Some(id))?;
            Some(line.split([':', ',']).map(String::from).collect())
        };
        let uid = self.field("proc/self/status", "Uid");
        let user = entry("etc/passwd", uid.split_whitespace().nth(1).unwrap_or_default()).unwrap_or_default();
        match entry("etc/group", &gid).as_deref() {
            Some([group, _, _, members @ ..]) if user.first().is_some_and(|user| members.contains(user)) => {
                format!(
                    "log in again, or restart the service: this process is older than its user's place in the group {group}"
                )
            }
            Some([group, ..]) => format!("run `sudo usermod -aG {group} \"$USER\"`, and log in again"),
            _ => format!("run with the group {gid}, which in a container is `--group-add {gid}`"),
        }
    }

    /// An enclave's code is mapped from its device, so that mount must allow execution.
    fn mount(&self) -> Check {
        const NAME: &str = "mount";
        let mounts = self.read("proc/self/mounts");
        // A container may mount the device itself, and a later mount covers an earlier one.
        let options = |place: &str| {
            let mut lines = mounts.lines().map(|line| line.split(' ').collect::<Vec<_>>());
            lines.rfind(|line| line.get(1) == Some(&place)).and_then(|line| line.get(3).copied())
        };
        match options("/dev/sgx_enclave").or_else(|| options("/dev")) {
            Some(options) if options.split(',').any(|option| option == "noexec") => Check::failed(
                NAME,
                "/dev is mounted noexec, so no enclave's code can be mapped",
                "run `sudo mount -o remount,exec /dev`, and keep that setting for the next boot",
            ),
            Some(_) => Check::ok(NAME, "/dev allows execution"),
            None => Check::unknown(NAME, "/proc/self/mounts does not list /dev"),
        }
    }

    fn memory(&self) -> Check {
        const NAME: &str = "memory";
        let nodes = fs::read_dir(self.root.join("sys/devices/system/node")).into_iter().flatten().flatten();
        let sizes =
            nodes.filter_map(|node| self.read(node.path().join("x86/sgx_total_bytes")).trim().parse().ok());
        let Some(mebibytes) = sizes.reduce(u64::saturating_add).map(|bytes| bytes >> 20) else {
            return Check::unknown(NAME, "this kernel does not say how much enclave memory there is");
        };
        let found =
            format!("{mebibytes} MiB of enclave memory, and each enclave takes {ENCLAVE_MEBIBYTES} MiB");
        // A handover runs the old enclave and the new one together.
        if mebibytes >= 2 * ENCLAVE_MEBIBYTES {
            return Check::ok(NAME, found);
        }
        let remedy = "Linux will page a member's enclave, or the two of a handover, slowly; raise the PRMRR size in \
                      the firmware if it allows that";
        Check::warning(NAME, found, remedy)
    }

    fn quoting(&self) -> [Check; 2] {
        match self.quotes_through_aesm {
            true => [
                Check::ok(PROVISION.check, "left to Intel's AESM service, since SGX_AESM_ADDR is set"),
                self.libraries("quoting", QUOTING_THROUGH_AESM),
            ],
            false => [self.device(&PROVISION), self.libraries("quoting", QUOTING)],
        }
    }

    /// Looks where the dynamic linker does. A name may go on with a version.
    fn libraries(&self, check: &'static str, files: &[(&str, &str)]) -> Check {
        let folders =
            self.library_path.iter().cloned().chain(LIBRARY_FOLDERS.map(|folder| self.root.join(folder)));
        let entries = folders.flat_map(fs::read_dir).flatten().flatten();
        let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
        let known = iter::once(self.read("etc/ld.so.cache")).chain(names).collect::<Vec<_>>().join("\0");
        let (missing, packages): (Vec<&str>, Vec<&str>) =
            files.iter().copied().filter(|(file, _)| !known.contains(file)).unzip();
        if missing.is_empty() {
            let packages: Vec<_> = files.iter().map(|&(_, package)| package).collect();
            return Check::ok(check, format!("found {}", packages.join(", ")));
        }
        Check::failed(
            check,
            format!("{} not found", missing.join(", ")),
            format!("install {}", packages.join(" ")),
        )
    }
}
