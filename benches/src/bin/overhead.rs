//! What an SGX enclave adds to a round at `t = 16`, with signed approvals or split keys.

use std::time::Duration;

use quorate::{KeySpec, Member, Variant, setup};
use quorate_benches::{Bench, Mode, Side, base_schemes, compare, enclave, side, spec, with_operation};

const T: u16 = 16;

fn in_enclave(spec: &KeySpec, members: &[Member]) -> Side {
    with_operation!(spec.scheme, O => {
        let mut bench = Bench::<O>::dealt(spec);
        bench.keys = members.iter().map(|member| member.key(&spec.name).unwrap()).collect();
        Box::new(move || bench.run(Mode::Tuned))
    })
}

fn main() {
    let backend = enclave().expect("QUORATE_ENCLAVE must name a signed image; run `make sgx-overhead`");
    let schemes = base_schemes().filter(|scheme| scheme.variant() != Variant::Standard);
    let specs: Vec<_> = schemes.map(|scheme| spec(scheme, T)).collect();
    // One set-up serves every key, since starting 33 enclaves takes longer than all the rounds.
    let members = setup::local(2 * T + 1, T, &specs, &backend).unwrap().open(&backend).unwrap();

    println!("| scheme | software, µs | {}, µs | ratio |\n|---|--:|--:|--:|", backend.kind());
    for spec in &specs {
        let [software, sgx] =
            compare([side(spec, Mode::Tuned), in_enclave(spec, &members)], 300, Duration::ZERO);
        println!("| `{}` | {software:.0} | {sgx:.0} | {:.2} |", spec.scheme, sgx / software);
    }
}
