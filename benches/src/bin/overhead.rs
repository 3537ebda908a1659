//! What an SGX enclave adds to a round at `t = 16`, with signed approvals or split keys.

use std::time::Duration;

use quorate::{KeySpec, Member, Variant};
use quorate_benches::{
    Bench, Mode, Side, base_schemes, compare, enclave, generate, side, spec, with_operation,
};

const T: u16 = 16;

fn in_enclave(spec: &KeySpec, members: &[Member]) -> Side {
    with_operation!(spec.scheme, O => {
        let bench = Bench::<O>::among(members, spec);
        Box::new(move || bench.run(Mode::Tuned))
    })
}

fn main() {
    let backend = enclave().expect("QUORATE_ENCLAVE must name a signed image; run `make sgx-overhead`");
    let schemes = base_schemes().filter(|scheme| scheme.variant() != Variant::Standard);
    let specs: Vec<_> = schemes.map(|scheme| spec(scheme, T)).collect();
    let members = generate(T, &backend);

    println!("| scheme | software, µs | {}, µs | ratio |\n|---|--:|--:|--:|", backend.kind());
    for spec in &specs {
        let [software, sgx] =
            compare([side(spec, Mode::Tuned), in_enclave(spec, &members)], 300, Duration::ZERO);
        println!("| `{}` | {software:.0} | {sgx:.0} | {:.2} |", spec.scheme, sgx / software);
    }
}
