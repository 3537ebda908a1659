//! The checks that need an image: this program, the image itself, and a trial quote.

use std::path::Path;
use std::time::UNIX_EPOCH;

use quorate_common::EnclaveKind;
use quorate_common::setup::TcbStatus;

use super::{Check, Host, Report, Verdict, instructions};
use crate::attestation::{self, Tcb};
use crate::backend::collateral::own_collateral;
use crate::backend::{Backend, LINKED_KIND, SgxImage};

/// Whether this program can load an image of this kind, or one for hardware.
pub(super) fn program(kind: Option<EnclaveKind>) -> Check {
    const NAME: &str = "program";
    let mode = |kind| if kind == EnclaveKind::Simulation { "SIM" } else { "HW" };
    let wanted = kind.unwrap_or(EnclaveKind::Dcap);
    let remedy =
        format!("build it with `SGX_MODE={} cargo build --release --features quorate-cli/sgx`", mode(wanted));
    match cfg!(feature = "sgx").then_some(LINKED_KIND) {
        Some(linked) if linked == wanted => Check::ok(NAME, format!("built with SGX_MODE={}", mode(linked))),
        Some(linked) => {
            Check::failed(NAME, format!("this program was built with SGX_MODE={}", mode(linked)), remedy)
        }
        None => Check::failed(NAME, "this program was built without SGX", remedy),
    }
}

pub(super) fn image(host: &Host, image: &SgxImage) -> Check {
    const NAME: &str = "image";
    let found = format!("measurement {}, SGX_CPU={}", hex::encode(image.measurement()), image.cpu());
    if image.is_debug() {
        Check::failed(
            NAME,
            "it is signed as a debug enclave, which hides nothing",
            "sign it with `make enclave`",
        )
    } else if let Some(problem) = instructions::lacks(image.marker.instructions, host.flags()) {
        Check::from_message(NAME, problem)
    } else if let Err(error) = image.check_makes_keys() {
        Check::from_message(NAME, error)
    } else if image.kind() == EnclaveKind::Simulation {
        let found = format!("{found}, for the simulator, which hides nothing");
        Check::warning(NAME, found, "build a real member's with `make enclave SGX_MODE=HW`")
    } else if !image.is_hardened() {
        let remedy = "build it with SGX_LVI=on, unless no processor in the committee is affected";
        Check::warning(NAME, format!("{found}, not hardened against load value injection"), remedy)
    } else {
        Check::ok(NAME, found)
    }
}

/// Adds the checks of an image to a report on its machine.
pub(super) fn run(report: &mut Report, host: &Host, path: &Path, found: &SgxImage) {
    report.measurement = Some(found.measurement());
    let needed = [program(Some(found.kind())), image(host, found)];
    let hardware = found.kind() == EnclaveKind::Dcap;
    let loadable =
        needed.iter().all(|check| check.verdict != Verdict::Failed) && (report.has_sgx || !hardware);
    report.checks.extend(needed);
    let outcome = match loadable {
        true => load_and_quote(report, path),
        false => Err(Check::unknown("enclave", "not tried, for the failures above")),
    };
    report.checks.extend(outcome.err());
}

/// Goes as far as it can. The error is the check that stopped it.
fn load_and_quote(report: &mut Report, path: &Path) -> Result<(), Check> {
    let started = Backend::sgx(path).and_then(|backend| backend.start().map(|_| backend));
    let backend = started.map_err(|error| Check::from_message("enclave", error))?;
    report.checks.push(Check::ok("enclave", "it loads"));
    let quote = backend.sample_quote().map_err(|error| Check::from_message("quote", error))?;
    if backend.kind() == EnclaveKind::Simulation {
        return Err(Check::unknown(
            "quote",
            "the simulator makes a report, which has no PPID and no TCB status",
        ));
    }
    rate(report, &quote, own_collateral, UNIX_EPOCH.elapsed().unwrap_or_default().as_secs())
}

pub(super) fn rate(
    report: &mut Report,
    quote: &[u8],
    collateral: impl FnOnce(&attestation::Machine) -> quorate_common::Result<Vec<u8>>,
    now: u64,
) -> Result<(), Check> {
    let machine = attestation::machine(quote).map_err(|error| Check::from_message("quote", error))?;
    (report.ppid, report.fmspc) = (Some(machine.ppid), Some(machine.fmspc));
    let found = format!("PPID {}, FMSPC {}", hex::encode(machine.ppid), hex::encode_upper(machine.fmspc));
    report.checks.push(Check::ok("quote", found));

    // A roster brings its own collateral, so a member can do without.
    let collateral = collateral(&machine)
        .map_err(|error| Check { verdict: Verdict::Warning, ..Check::from_message("tcb", error) })?;
    let tcb =
        attestation::rate(quote, &collateral, now).map_err(|error| Check::from_message("tcb", error))?;
    report.checks.push(status(&tcb));
    (report.tcb_status, report.advisories) = (Some(tcb.status.name()), Some(tcb.advisories));
    Ok(())
}

fn status(tcb: &Tcb) -> Check {
    const NAME: &str = "tcb";
    let found = match tcb.advisories.as_slice() {
        [] => tcb.status.to_string(),
        ids => format!("{}, with {}", tcb.status, ids.join(", ")),
    };
    let repairs = tcb.repairs().join("; ");
    match tcb.status {
        TcbStatus::UpToDate if tcb.advisories.is_empty() => Check::ok(NAME, found),
        TcbStatus::OutOfDate | TcbStatus::OutOfDateConfigurationNeeded => Check::failed(NAME, found, repairs),
        _ if repairs.is_empty() => Check::warning(NAME, found, tcb.acceptance()),
        _ => Check::warning(NAME, found, format!("{repairs}; otherwise: {}", tcb.acceptance())),
    }
}
