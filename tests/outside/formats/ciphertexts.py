"""TDH2 for standard and split keys, and HPKE for common ones."""

from dataclasses import dataclass

from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from pyhpke import AEADId, CipherSuite, KDFId, KEMId

from .ristretto import ORDER, G, hp, scalar, times, total
from .wire import h32, hs, reading, require

G_BAR = hp("ristretto", b"tdh2 generator", b"")
HPKE = CipherSuite.new(KEMId.DHKEM_X25519_HKDF_SHA256, KDFId.HKDF_SHA256, AEADId.CHACHA20_POLY1305)


@dataclass(frozen=True)
class Tdh2:
    public: bytes
    label: bytes
    u: bytes
    masked: bytes
    body: bytes

    def open(self, combined: bytes) -> tuple[bytes, bytes]:
        """The opening and the plaintext."""
        seed = bytes(a ^ b for a, b in zip(self.masked, h32("tdh2 mask", combined, self.u), strict=True))
        r = hs(ORDER, "tdh2 exponent", seed, self.public, self.label)
        require((times(r, G), times(r, self.public)) == (self.u, combined), "seed")
        cipher = ChaCha20Poly1305(h32("tdh2 body", seed, self.public, self.label))
        return seed, cipher.decrypt(bytes(12), self.body, None)


def read_tdh2(public: bytes, label: bytes, data: bytes) -> Tdh2:
    """Makes the public check."""
    with reading(data, b"QRct") as file:
        require(file.sized() == label, "label")
        u, u_bar, w, w_bar, f, masked = (file.take(32) for _ in range(6))
        body = file.sized()
    e = hs(ORDER, "tdh2 challenge", G, G_BAR, public, label, u, u_bar, w, w_bar, masked, body)
    require(times(scalar(f), G) == total([(1, w), (e, u)]), "proof")
    require(times(scalar(f), G_BAR) == total([(1, w_bar), (e, u_bar)]), "proof")
    return Tdh2(public, label, u, masked, body)


def open_hpke(seed: bytes, label: bytes, data: bytes) -> bytes:
    with reading(data, b"QRch") as file:
        require(file.sized() == label, "label")
        enc, body = file.take(32), file.sized()
    private = HPKE.kem.derive_key_pair(seed).private_key
    return HPKE.create_recipient_context(enc, private, info=b"quorate/1/common-encryption").open(body, label)
