"""Committees, public-key files and rosters."""

import json
import tomllib
from dataclasses import dataclass
from typing import Any

from .wire import h, h32, listed, reading, require, signed, sized

SCHEMES = [
    *(f"{v}-{job}" for job in ("encryption", "signature", "coin") for v in ("standard", "split", "common")),
    "standard-coin-bls",
    "split-coin-bls",
    *(f"common-signature-{suite}" for suite in ("bls", "p256", "secp256k1")),
    *(f"common-signature-{suite}-secp256k1" for suite in ("mldsa44", "slhdsa128f", "fndsa1024")),
    "standard-signature-g2",
    "split-signature-g2",
    "split-signature-ed25519",
    "split-signature-bip340",
    "standard-signature-secp256k1",
    "standard-signature-p256",
]
PROTOCOLS = ["cggmp", "dkls", "djnpo"]
ENCLAVES = ["software", "simulation", "dcap"]
FORENSICS = {"direct": 1, "none": 1, "combinatorial": 2, "proved": 3}
TCB_STATUSES = [
    "UpToDate",
    "SWHardeningNeeded",
    "ConfigurationNeeded",
    "ConfigurationAndSWHardeningNeeded",
    "OutOfDate",
    "OutOfDateConfigurationNeeded",
]

Table = dict[str, Any]


@dataclass(frozen=True)
class Key:
    position: int
    scheme: str
    quorum: int
    macs: bool
    forensics: int
    digests: bool
    public: bytes
    verification: list[bytes]
    extended: bytes
    """The chain code and then the compressed point, if other keys derive from this one."""

    @property
    def common(self) -> bool:
        return self.scheme.startswith("common-")

    @property
    def combinatorial(self) -> bool:
        return self.forensics == FORENSICS["combinatorial"]

    @property
    def proved(self) -> bool:
        """Whether its shares carry a proof."""
        if self.scheme == "split-coin":
            return self.forensics == FORENSICS["proved"]
        return not (self.common or self.bls or self.combinatorial)

    @property
    def bls(self) -> bool:
        return self.scheme.endswith("-bls") or self.scheme in ("standard-signature", "split-signature")


@dataclass(frozen=True)
class Committee:
    fingerprint: bytes
    epoch: int
    previous: bytes
    roster: bytes
    validity: dict[int, bytes]
    keys: dict[str, Key]
    weights: dict[int, int]
    """Of every member, those left out included, by rising id."""

    def indices(self, member: int) -> list[int]:
        """Where a member's shares are evaluated."""
        if max(self.weights.values()) == 1:
            return [member]
        first = 1 + sum(weight for other, weight in self.weights.items() if other < member)
        return list(range(first, first + self.weights[member]))

    def verification(self, key: Key, member: int) -> bytes:
        """The keys of all its units, back to back."""
        first = sum(self.weights[other] for other in self.validity if other < member)
        return b"".join(key.verification[first : first + self.weights[member]])


def _spec(key: Table) -> bytes:
    scheme = SCHEMES.index(key["scheme"]) + 1
    require(("protocol" in key) == (scheme in (22, 23)), "protocol")
    protocol = [PROTOCOLS.index(key["protocol"]) + 1] if "protocol" in key else []
    approvals = ["signed", "mac"].index(key["approvals"]) + 1
    forensics = FORENSICS[key["forensics"]]
    settings: bytes = key["quorum"].to_bytes(2) + bytes([approvals, forensics, key["digests"], *protocol])
    return sized(key["name"].encode()) + bytes([scheme]) + settings


def _key(position: int, key: Table) -> Key:
    settings = key["approvals"] == "mac", FORENSICS[key["forensics"]], key["digests"]
    public, *verification = map(bytes.fromhex, [key["public_key"], *key["verification"]])
    extended, scheme = bytes.fromhex(key.get("extended_key", "")), SCHEMES.index(key["scheme"]) + 1
    if scheme in (21, 22, 23):
        require(len(extended) == 65 and extended[33 if scheme == 21 else 32 :] == public, "extended key")
    else:
        require(not extended, "extended key")
    return Key(position, key["scheme"], key["quorum"], *settings, public, verification, extended)


def _terms(terms: Table) -> list[bytes]:
    return [
        terms["absent"].to_bytes(2),
        listed(map(bytes.fromhex, terms["left_out_operators"])),
        listed(sized(name.encode()) for name in terms["exposed"]),
        listed(pin["member"].to_bytes(2) + bytes.fromhex(pin["ppid"]) for pin in terms["ppids"]),
        listed(bytes([TCB_STATUSES.index(status) + 1]) for status in terms["tcb_statuses"]),
        listed(sized(advisory.encode()) for advisory in terms["advisories"]),
        b"\0" if terms["chain"] is None else b"\1" + sized(terms["chain"].encode()),
        listed(weight.to_bytes(2) for weight in terms["weights"]),
    ]


def read_committee(text: str) -> Committee:
    file, unhex = json.loads(text), bytes.fromhex
    terms = file.get("terms")
    require(
        (file["format"], file["version"]) == ("quorate-committee", 2 if terms else 1), "format or version"
    )
    previous, roster, members = unhex(file["previous"] or ""), unhex(file["roster"]), file["members"]
    keys = {key["name"]: _key(position, key) for position, key in enumerate(file["keys"])}
    body = [
        sized(file["name"].encode()) + file["epoch"].to_bytes(8) + bytes([bool(previous)]) + previous,
        roster + bytes([ENCLAVES.index(file["enclave"]) + 1]) + file["faults"].to_bytes(2),
        listed(m["id"].to_bytes(2) + unhex(m["operator"] + m["validity"]) for m in members),
        listed(member.to_bytes(2) for member in file["left_out"]),
        listed(
            _spec(spec) + sized(key.public) + sized(b"".join(key.verification)) + key.extended
            for spec, key in zip(file["keys"], keys.values(), strict=True)
        ),
        *(_terms(terms) if terms else []),
    ]
    fingerprint = h32("committee", b"".join(body))
    require(fingerprint.hex() == file["fingerprint"], "fingerprint")

    operators, message = {m["id"]: m["operator"] for m in members}, h("committee endorsement", fingerprint)
    signatures = {entry["member"]: unhex(entry["signature"]) for entry in file["signatures"]}
    require(all(signed(unhex(operators[m]), message, s) for m, s in signatures.items()), "endorsement")
    absent = terms["absent"] if terms else file["faults"]
    ids = sorted([*operators, *file["left_out"]])
    weights = dict(zip(ids, (terms and terms["weights"]) or [1] * len(ids), strict=True))
    require(sum(weights[m] for m in signatures) >= sum(weights.values()) - absent, "too few endorsements")
    validity = {m["id"]: unhex(m["validity"]) for m in members}
    return Committee(fingerprint, file["epoch"], previous, roster, validity, keys, weights)


def read_public_key(data: bytes) -> tuple[str, bool, bytes]:
    with reading(data, b"QRpk") as file:
        return SCHEMES[file.number(1) - 1], file.flag(), file.take(len(file.rest))


def roster_id(text: str) -> bytes:
    """Reads only what a golden roster holds: a first epoch, in software, with times in whole seconds."""
    file = tomllib.loads(text)
    require(file["attestation"] == {"kind": "software"}, "policy")
    times = int(file["start"].timestamp()), int(file["round"].removesuffix("s"))
    members = sorted(m["id"].to_bytes(2) + bytes.fromhex(m["operator"]) for m in file["member"])
    keys = sorted(file["key"], key=lambda key: key["name"])
    roster = [
        b"QRro\1" + sized(file["name"].encode()),
        file["faults"].to_bytes(2) + file.get("absent", 0).to_bytes(2),
        *(seconds.to_bytes(8) + bytes(4) for seconds in times),
        b"\1\0" + listed(members) + listed([]) + listed(map(_spec, keys)) + listed([]),
    ]
    return h32("roster", b"".join(roster))
