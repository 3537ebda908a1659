#!/bin/sh
# A rustc wrapper that gives libFuzzer its coverage counters, on stable Rust.
# Only Quorate's crates get them: inside curve arithmetic they would cost much and guide nothing.
case "${CARGO_PKG_NAME:-}:${CARGO_CRATE_NAME:-}" in
*:build_script_build) ;;
quorate*)
    exec "$@" -Cpasses=sancov-module \
        -Cllvm-args=-sanitizer-coverage-level=3 \
        -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
        -Cllvm-args=-sanitizer-coverage-pc-table \
        -Cllvm-args=-sanitizer-coverage-trace-compares
    ;;
esac
exec "$@"
