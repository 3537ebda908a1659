//! Reports what a round costs beyond the ratios: `costs floor`, `costs scale`, `costs cores` or `costs weights`.

mod cores;
mod floor;
mod scale;
mod weights;

#[global_allocator]
static HEAP: peak_alloc::PeakAlloc = peak_alloc::PeakAlloc;

fn main() -> std::process::ExitCode {
    match std::env::args().nth(1).as_deref() {
        Some("floor") => floor::report(),
        Some("scale") => scale::report(),
        Some("cores") => cores::report(),
        Some("weights") => weights::report(),
        _ => {
            eprintln!("usage: costs floor|scale|cores|weights");
            return 2.into();
        }
    }
    0.into()
}
