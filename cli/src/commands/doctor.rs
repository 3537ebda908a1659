//! `doctor`: says whether this machine can be a member on SGX hardware, and what to mend if not.

use quorate::doctor::{self, Check, Host, Report, Verdict};
use serde_json::{Value, json};

use crate::failure::{Failure, Result};
use crate::{args, text, ui};

/// What needs no SGX.
const WITHOUT_SGX: [&str; 4] = [
    "standard keys, which assume no enclave, on the software back end; --passphrase-file encrypts them at rest",
    "everything that a client or a collector does: encrypt, verify, inspect, and combine for shared keys",
    "split keys on the software back end, without the protection of an enclave: their host reads its own share",
    "trials of every scheme, with `quorate demo` and `quorate setup --local`, or in Intel's simulator",
];

pub fn doctor(args: &args::Doctor) -> Result {
    let host = args.root.as_ref().map_or_else(Host::this, Host::under);
    let status = ui::Status::new("examining this machine");
    let report = doctor::examine(&host, args.image.as_deref())?;
    drop(status);
    if args.json {
        ui::print_json(&to_json(&report))?;
    } else {
        print(&report)?;
    }
    match report.count(Verdict::Failed) {
        0 => Ok(()),
        _ => Err(Failure::no(summary(&report))),
    }
}

fn summary(report: &Report) -> String {
    match report.count(Verdict::Failed) {
        _ if !report.has_sgx => "this machine has no SGX, so it cannot run a member in a hardware enclave".into(),
        0 if report.ppid.is_some() => "this machine can be a member".into(),
        0 => "nothing is wrong so far; only a trial quote, with --enclave and an image for hardware, can show more".into(),
        failed => format!("this machine cannot be a member yet: {} failed", text::count(failed, "check")),
    }
}

fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Ok => "ok",
        Verdict::Warning => "warning",
        Verdict::Failed => "failed",
        Verdict::Unknown => "unknown",
    }
}

fn print(report: &Report) -> Result {
    for Check { name, verdict, found, remedy } in &report.checks {
        ui::print(format_args!("{name:12}  {:7}  {found}", word(*verdict)))?;
        if let Some(remedy) = remedy {
            ui::print(format_args!("{:21}  remedy: {remedy}", ""))?;
        }
    }
    if !report.has_sgx {
        ui::print("")?;
        ui::print("There is no SGX here. What still works:")?;
        WITHOUT_SGX.iter().try_for_each(|line| ui::print(format_args!("- {line}")))?;
    } else if report.count(Verdict::Failed) == 0 {
        ui::print("")?;
        ui::print(summary(report))?;
    }
    Ok(())
}

fn to_json(report: &Report) -> Value {
    let check = |check: &Check| json!({ "name": check.name, "status": word(check.verdict), "found": check.found, "remedy": check.remedy });
    json!({
        "sgx": report.has_sgx,
        "ok": report.count(Verdict::Failed) == 0,
        "summary": summary(report),
        "checks": report.checks.iter().map(check).collect::<Vec<_>>(),
        "best_sgx_cpu": report.best_cpu,
        "measurement": report.measurement.map(hex::encode),
        "ppid": report.ppid.map(hex::encode),
        "fmspc": report.fmspc.map(hex::encode_upper),
        "tcb_status": report.tcb_status,
        "advisories": report.advisories,
        "still_works": (!report.has_sgx).then_some(WITHOUT_SGX),
    })
}
