"""BLS12-381 by py_ecc, with points passed as their encodings: G1 uncompressed, as in shares."""

import hashlib
from collections.abc import Iterable
from functools import cache, reduce

from eth_typing import BLSPubkey, BLSSignature
from py_ecc import optimized_bls12_381 as curve
from py_ecc.bls import g2_primitives as codec
from py_ecc.bls.hash_to_curve import hash_to_G1, hash_to_G2
from py_ecc.typing import Optimized_Point3D

from .wire import require

ORDER = curve.curve_order
SIGNATURE_TAG = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
G2_TAG = b"BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_"
COIN_TAG = b"QUORATE-COIN-V01-CS01-with-BLS12381G1_XMD:SHA-256_SSWU_RO_"


@cache
def _decode(data: bytes) -> Optimized_Point3D[curve.FQ]:
    x, y = int.from_bytes(data[:48]), int.from_bytes(data[48:])
    point = curve.FQ(x), curve.FQ(y), curve.FQ(1)
    require(max(x, y) < curve.field_modulus and curve.is_on_curve(point, curve.b), "point")
    require(codec.subgroup_check(point), "subgroup")
    return point


def _encode(point: Optimized_Point3D[curve.FQ]) -> bytes:
    return b"".join(int(coordinate).to_bytes(48) for coordinate in curve.normalize(point))


@cache
def base(tag: bytes, message: bytes) -> bytes:
    return _encode(hash_to_G1(message, tag, hashlib.sha256))  # type: ignore[arg-type]  # It does call this.


def total(terms: Iterable[tuple[int, bytes]]) -> bytes:
    return _encode(reduce(curve.add, (curve.multiply(_decode(point), factor) for factor, point in terms)))


def compress(point: bytes) -> BLSPubkey:
    # py_ecc names its encoders for Ethereum's variant, in which the groups are swapped.
    return codec.G1_to_pubkey(_decode(point))


def public(secret: int) -> BLSSignature:
    return codec.G2_to_signature(curve.multiply(curve.G2, secret))


def public_in_g1(secret: int) -> BLSPubkey:
    return codec.G1_to_pubkey(curve.multiply(curve.G1, secret))


def share_in_g2(secret: int, message: bytes) -> bytes:
    base = hash_to_G2(message, G2_TAG, hashlib.sha256)  # type: ignore[arg-type]  # It does call this.
    coordinates = curve.normalize(curve.multiply(base, secret))
    return b"".join(int(part).to_bytes(48) for both in coordinates for part in reversed(both.coeffs))


def pairs(key: bytes, base: bytes, point: bytes) -> bool:
    """Whether e(point, g2) = e(base, key)."""
    left = curve.pairing(curve.neg(curve.G2), _decode(point), final_exponentiate=False)
    right = curve.pairing(codec.signature_to_G2(BLSSignature(key)), _decode(base), final_exponentiate=False)
    return curve.final_exponentiate(left * right) == curve.FQ12.one()
