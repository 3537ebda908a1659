#!/usr/bin/env bash
# Shows that check-instructions.sh, with this machine's objdump and awk, tells good code from bad.
set -euo pipefail

object=$(mktemp)
trap 'rm -f "$object"' EXIT

passes() {
    printf 'f: %s\n' "$1" | as -o "$object"
    "$(dirname "$0")/check-instructions.sh" "$object" >/dev/null 2>&1
}

for code in 'ret' 'int3' 'incq %rax' 'rdrand %rax' 'rep stosb' 'mov %fs:0, %rax' 'mov %rax, %fs:0'; do
    passes "$code" || { echo "the instruction check rejects \`$code\`" >&2; exit 1; }
done
for code in '' 'cpuid' 'syscall' 'sysenter' 'rdtsc' 'rdtscp' 'rdpmc' 'int $0x80' 'inb $1, %al' 'rep outsb' \
    'sidt (%rax)' 'str %ax' 'lretq' 'iretq' 'ljmp *(%rax)' 'mov %ax, %fs' 'popq %gs' 'vmcall'; do
    ! passes "$code" || { echo "the instruction check misses \`$code\`" >&2; exit 1; }
done
