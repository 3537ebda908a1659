"""Inputs, shares and their combination."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import prod

from . import bls, ristretto
from .ciphertexts import read_tdh2
from .committee import SCHEMES, Committee, Key
from .ristretto import ORDER, G, hp, scalar, times, total
from .wire import Refused, h, h32, hs, reading, require, signed, weights


def bases(key: Key, subject: bytes) -> list[bytes]:
    """One for each item of the input that passes its public check."""
    found = []
    with reading(subject) as items:
        batch = items.flag()
        while items.rest:
            label, data = items.sized(), items.sized()
            if "encryption" in key.scheme:
                with suppress(Refused):
                    found.append(read_tdh2(key.public, label, data).u)
            elif "signature" in key.scheme:
                found.append(bls.base(bls.SIGNATURE_TAG, data))
            elif key.bls:
                found.append(bls.base(bls.COIN_TAG, data + label))
            else:
                found.append(hp("coin base", key.public, label, data))
            require(batch or not items.rest, "a second item")
    return found


def proves(header: bytes, vk: bytes, bases: list[bytes], points: list[bytes], proof: bytes) -> bool:
    statement = h("dleq", header, G, vk, b"".join(bases), b"".join(points))
    c, s = hs(ORDER, "dleq challenge", statement, proof[:64]), scalar(proof[64:])

    def fold(domain: str, terms: list[bytes]) -> bytes:
        return total(zip(weights(domain, statement), terms, strict=False))

    units = [points[at : at + len(bases)] for at in range(0, len(points), len(bases))]
    key = fold("dleq units", [vk[at : at + 32] for at in range(0, len(vk), 32)])
    base, point = fold("dleq weights", bases), fold("dleq units", [fold("dleq weights", p) for p in units])
    first = times(s, G) == total([(1, proof[:32]), (c, key)])
    return first and times(s, base) == total([(1, proof[32:64]), (c, point)])


@dataclass(frozen=True)
class Share:
    committee: Committee
    key: Key
    member: int
    header: bytes
    bases: list[bytes]
    payload: bytes
    tag: bytes

    @property
    def vk(self) -> bytes:
        return self.committee.verification(self.key, self.member)

    def is_signed(self) -> bool:
        message = h32("subject", self.header[:47] + self.header[49:]) + self.member.to_bytes(2) + self.payload
        return signed(self.committee.validity[self.member], message, self.tag)

    def decode(self) -> tuple[list[bytes], bytes]:
        """The points and the proof."""
        proved = self.bases and self.key.proved
        with reading(self.payload) as payload:
            bases = self.bases * self.committee.weights[self.member]
            return [payload.take(len(base)) for base in bases], payload.take(96 if proved else 0)

    def is_sound(self) -> bool:
        """Whether it decodes, and passes whichever of a proof and a pairing it has."""
        try:
            points, proof = self.decode()
            if self.key.bls:
                keys = [self.vk[at : at + 96] for at in range(0, len(self.vk), 96)]
                claims = zip(product(keys, self.bases), points, strict=True)
                return all(bls.pairs(vk, base, point) for (vk, base), point in claims)
            # Only for its decoding, which is all that a share without a proof can fail.
            total((1, point) for point in points)
            return not proof or proves(self.header, self.vk, self.bases, points, proof)
        except Refused:
            return False


def read_share(committee: Committee, subject: bytes, data: bytes) -> Share:
    """Checks the header only, since evidence holds shares whose bodies are wrong."""
    with reading(data, b"QRsh") as file:
        require((file.take(32), file.number(8)) == (committee.fingerprint, committee.epoch), "committee")
        position, scheme, member = file.number(1), file.number(1), file.number(2)
        require(position < len(committee.keys) and member in committee.validity, "key or member")
        key = list(committee.keys.values())[position]
        require(scheme == SCHEMES.index(key.scheme) + 1, "scheme")
        require(file.take(32) == h32("input", subject), "input")
        body = file.sized()
    end = len(body) - (0 if key.scheme.startswith("standard-") else 32 if key.macs else 64)
    require(end >= 0, "tag")
    found = [] if key.common else bases(key, subject)
    return Share(committee, key, member, data[:81], found, body[:end], body[end:])


def combine(key: Key, points: dict[int, bytes]) -> bytes:
    require(len(points) >= key.quorum, "no quorum")
    order, add = (bls.ORDER, bls.total) if key.bls else (ristretto.ORDER, ristretto.total)
    factors = [prod(j * pow(j - i, -1, order) for j in points if j != i) % order for i in points]
    return add(zip(factors, points.values(), strict=True))
