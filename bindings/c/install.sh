#!/bin/sh
# Installs the libraries that Cargo has built in $1, the header and quorate.pc below $DESTDIR$2.
set -eu
source=$(dirname "$0") built=$1 prefix=$2
case $prefix in
/*) ;;
*) echo "PREFIX must be an absolute path, and is '$prefix'" >&2 && exit 2 ;;
esac
root=${DESTDIR:-}$prefix
version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$source/../../Cargo.toml")

install -d "$root/include" "$root/lib/pkgconfig"
install -m 644 "$source/include/quorate.h" "$root/include"
install -m 644 "$built/libquorate_c.a" "$root/lib/libquorate.a"
install -m 755 "$built/libquorate_c.so" "$root/lib/libquorate.so.${version%.*}"
ln -sf "libquorate.so.${version%.*}" "$root/lib/libquorate.so"
{
    # pkg-config splits a path at each space that has no backslash.
    printf 'prefix=%s\n' "$prefix" | sed 's/ /\\ /g'
    sed "s/@VERSION@/$version/" "$source/quorate.pc.in"
} >"$root/lib/pkgconfig/quorate.pc"
