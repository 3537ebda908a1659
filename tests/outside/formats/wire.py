"""The building blocks: framing, hashing and Ed25519."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey


class Refused(Exception):
    """The bytes are not what the format allows."""


def require(condition: bool, what: str) -> None:
    if not condition:
        raise Refused(what)


class Reader:
    def __init__(self, data: bytes) -> None:
        self.rest = data

    def take(self, size: int) -> bytes:
        require(size <= len(self.rest), "truncated")
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size))

    def flag(self) -> bool:
        value = self.number(1)
        require(value <= 1, "flag")
        return value == 1

    def sized(self) -> bytes:
        return self.take(self.number(4))


@contextmanager
def reading(data: bytes, magic: bytes = b"") -> Iterator[Reader]:
    reader = Reader(data)
    if magic:
        require(reader.take(5) == magic + b"\1", "magic or version")
    yield reader
    require(not reader.rest, "trailing bytes")


def sized(data: bytes) -> bytes:
    return len(data).to_bytes(4) + data


def listed(entries: Iterable[bytes]) -> bytes:
    every = list(entries)
    return len(every).to_bytes(4) + b"".join(every)


def h(domain: str, *fields: bytes | int) -> bytes:
    parts = [f"quorate/1/{domain}".encode(), *(f.to_bytes(8) if isinstance(f, int) else f for f in fields)]
    return hashlib.sha512(b"".join(len(part).to_bytes(8) + part for part in parts)).digest()


def h32(domain: str, *fields: bytes | int) -> bytes:
    return h(domain, *fields)[:32]


def hs(order: int, domain: str, *fields: bytes | int) -> int:
    return int.from_bytes(h(domain, *fields), "little") % order


def stream(domain: str, *fields: bytes | int) -> Iterator[bytes]:
    return (h("stream", h32(domain, *fields), i) for i in count())


def weights(domain: str, *fields: bytes | int) -> Iterator[int]:
    yield 1
    for block in stream(domain, *fields):
        yield from (int.from_bytes(block[at : at + 16], "little") for at in range(0, 64, 16))


def signed(public: bytes, message: bytes, signature: bytes) -> bool:
    """OpenSSL's rules, which differ from ZIP 215 only on signatures that no honest signer makes."""
    try:
        Ed25519PublicKey.from_public_bytes(public).verify(signature, message)
    except InvalidSignature:
        return False
    return True
