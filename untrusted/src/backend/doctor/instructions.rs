//! Which image a processor can run.

use quorate_edl::Instructions;

/// What each set adds to the one before, by Linux's names. `mk/sgx.mk` gives the compiler the same.
fn adds(set: Instructions) -> &'static [&'static str] {
    match set {
        Instructions::Avx2 => &["avx2", "bmi1", "bmi2", "adx"],
        Instructions::Sha => &["sha_ni"],
        Instructions::Ifma => &["avx512f", "avx512dq", "avx512vl", "avx512ifma"],
    }
}

/// The largest set that the processor has.
pub(super) fn best(has: impl Fn(&str) -> bool) -> Option<Instructions> {
    Instructions::ALL.into_iter().take_while(|&set| adds(set).iter().all(|flag| has(flag))).last()
}

/// Why an image for `needed` cannot run, if it cannot.
pub(in crate::backend) fn lacks(needed: Instructions, has: impl Fn(&str) -> bool) -> Option<String> {
    let sets = Instructions::ALL.into_iter().filter(|&set| set <= needed);
    let missing: Vec<_> = sets.flat_map(adds).copied().filter(|flag| !has(flag)).collect();
    let remedy = match best(&has) {
        Some(set) => format!("build it with SGX_CPU={}", set.name()),
        None => "use another machine, or let a virtual machine see its host's processor".into(),
    };
    let missing = missing.join(", ");
    (!missing.is_empty()).then(|| format!("the image needs {missing}, which this processor lacks; {remedy}"))
}
