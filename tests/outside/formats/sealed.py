"""The software back end's sealed state, and the public keys that its secrets give."""

import hmac
from dataclasses import dataclass

from Crypto.Signature import eddsa
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, mldsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from . import bls, ristretto
from .ciphertexts import HPKE
from .committee import Key
from .wire import h, h32, hs, reading, require, stream


@dataclass(frozen=True)
class State:
    fingerprint: bytes
    member: int
    validity_seed: bytes
    mac_root: bytes
    secrets: list[bytes]

    def scalar(self, key: Key) -> int:
        return int.from_bytes(self.secrets[key.position], "little")

    def mac(self, key: Key, member: int, digest: bytes) -> bytes:
        mac_key = h("mac key", self.mac_root, self.fingerprint, key.position, member)
        return hmac.digest(mac_key, digest, "sha256")

    def verification(self, key: Key) -> bytes:
        if key.common:
            return h32("seed commitment", self.secrets[key.position])
        secret = self.scalar(key)
        match key.scheme.rsplit("-", 1)[1]:
            case "g2":
                return bls.public_in_g1(secret)
            case "ed25519":
                x, y = (eddsa.import_public_key(b"\x58" + b"\x66" * 31).pointQ * secret).xy
                return (int(y) | (int(x) & 1) << 255).to_bytes(32, "little")
            case "bip340" | "secp256k1" | "p256":
                return compressed(ec.derive_private_key(secret, weierstrass(key)))
        return bls.public(secret) if key.bls else ristretto.times(secret, ristretto.G)


def read_state(data: bytes) -> State:
    require(h32("sealed file checksum", data[:-32]) == data[-32:], "checksum")
    with reading(data[:-32], b"QRsl") as envelope:
        require(envelope.number(1) == 1, "sealed by SGX")
        content = envelope.take(len(envelope.rest))
    with reading(content, b"QRst") as state:
        fields = state.take(32), state.number(2), state.take(32), state.take(32)
        return State(*fields, [state.take(32) for _ in range(state.number(4))])


def ed25519_public(seed: bytes) -> bytes:
    return ed25519.Ed25519PrivateKey.from_private_bytes(seed).public_key().public_bytes_raw()


def weierstrass(key: Key) -> ec.EllipticCurve:
    return ec.SECP256R1() if key.scheme.endswith("p256") else ec.SECP256K1()


def compressed(private: ec.EllipticCurvePrivateKey) -> bytes:
    return private.public_key().public_bytes(Encoding.X962, PublicFormat.CompressedPoint)


def ecdsa_private(key: Key, seed: bytes) -> ec.EllipticCurvePrivateKey:
    curve = weierstrass(key)
    blocks = stream("ecdsa key", key.scheme.encode(), int(key.digests), seed)
    candidates = (int.from_bytes(block[:32]) for block in blocks)
    return ec.derive_private_key(next(x for x in candidates if 0 < x < curve.group_order), curve)


def slh_dsa_seeds(key: Key, seed: bytes) -> list[bytes]:
    blocks = stream("post-quantum key", key.scheme.encode(), seed)
    return [next(blocks)[:16] for _ in range(3)]


def common_public(key: Key, seed: bytes) -> bytes:
    """For SLH-DSA and FN-DSA, which no library here generates from a seed, only the ECDSA half is derived."""
    match key.scheme:
        case "common-coin":
            return b""
        case "common-encryption":
            return HPKE.kem.derive_key_pair(seed).public_key.to_public_bytes()
        case "common-signature":
            return ed25519_public(seed)
        case "common-signature-bls":
            return bls.public(hs(bls.ORDER, "bls key", seed))
    point = compressed(ecdsa_private(key, seed))
    if "mldsa" in key.scheme:
        xi = next(stream("post-quantum key", key.scheme.encode(), seed))[:32]
        return mldsa.MLDSA44PrivateKey.from_seed_bytes(xi).public_key().public_bytes_raw() + point
    return key.public[:-33] + point
