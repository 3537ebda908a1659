//! Rosters for members on loopback.

use std::net::TcpListener;
use std::sync::atomic::{AtomicU32, Ordering};

use super::{Sandbox, enclave};

pub const THREE_KEYS: &str = r#"
[[key]]
name = "votes"
scheme = "split-signature"
quorum = "n-t"

[[key]]
name = "mempool"
scheme = "split-encryption"

[[key]]
name = "leader"
scheme = "common-coin"
"#;

pub struct Plan {
    pub members: Vec<u16>,
    pub leaving: Vec<u16>,
    pub faults: u16,
    pub absent: u16,
    /// Seconds from now.
    pub start_in: i64,
    pub round: &'static str,
    pub previous: Option<String>,
    pub keys: String,
}

impl Plan {
    /// Its start is so far off that a run which waits for any deadline counts as hung.
    pub fn new(members: impl IntoIterator<Item = u16>) -> Self {
        let members = members.into_iter().collect();
        Self {
            members,
            leaving: Vec::new(),
            faults: 1,
            absent: 0,
            start_in: 900,
            round: "2s",
            previous: None,
            keys: THREE_KEYS.into(),
        }
    }
}

/// Below the range from which the kernel picks the ports of outgoing connections.
pub fn free_port() -> u16 {
    static NEXT: AtomicU32 = AtomicU32::new(0);
    let candidate =
        || (10_000 + (std::process::id() % 50 * 400 + NEXT.fetch_add(1, Ordering::Relaxed)) % 20_000) as u16;
    std::iter::repeat_with(candidate)
        .take(20_000)
        .find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok())
        .unwrap()
}

/// The `[attestation]` lines that the tests' back end passes.
fn policy() -> String {
    match enclave().map(|image| quorate::SgxImage::from_bytes(&std::fs::read(image).unwrap()).unwrap()) {
        None => "kind = \"software\"".into(),
        Some(image) if image.kind() == quorate::EnclaveKind::Simulation => {
            format!("kind = \"simulation\"\nmeasurements = [{:?}]", hex::encode(image.measurement()))
        }
        Some(image) => format!(
            r#"kind = "dcap"
               measurements = [{:?}]
               tcb_statuses = ["UpToDate", "SWHardeningNeeded", "ConfigurationNeeded", "OutOfDate",
                               "ConfigurationAndSWHardeningNeeded", "OutOfDateConfigurationNeeded"]
               advisories = ["INTEL-SA-00615"]
               collateral = {:?}"#,
            hex::encode(image.measurement()),
            std::env::var("QUORATE_COLLATERAL").unwrap()
        ),
    }
}

impl Sandbox {
    /// Writes a roster, and returns its text.
    pub fn roster(&self, name: &str, plan: &Plan) -> String {
        let mut entries = String::new();
        for &id in &plan.members {
            let (port, operator) = (free_port(), self.operator(id));
            entries += &format!(
                "\n[[member]]\nid = {id}\naddress = \"127.0.0.1:{port}\"\noperator = \"{operator}\"\n"
            );
        }
        for id in &plan.leaving {
            entries += &format!("\n[[leaving]]\nid = {id}\naddress = \"127.0.0.1:{}\"\n", free_port());
        }
        let Plan { faults, absent, round, keys, .. } = plan;
        let start = jiff::Timestamp::now() + jiff::SignedDuration::from_secs(plan.start_in);
        let previous =
            plan.previous.as_ref().map_or(String::new(), |previous| format!("previous = \"{previous}\"\n"));
        let policy = policy();
        let text = format!(
            "{previous}name = \"test\"\nexposed_keys = true\nfaults = {faults}\nabsent = {absent}\nstart = {start:.3}\nround = \"{round}\"\n\n\
             [attestation]\n{policy}\n{entries}{keys}"
        );
        self.write(name, &text);
        text
    }
}

/// The address of the member at this place in a roster's text, from 1.
pub fn address(roster: &str, place: usize) -> &str {
    roster.split("address = \"").nth(place).unwrap().split('"').next().unwrap()
}
