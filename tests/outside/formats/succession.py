"""Proofs of succession."""

import json

from .committee import read_committee
from .wire import h, reading, require, signed


def check_succession(data: bytes, old_json: str, new_json: str) -> list[int]:
    """Gives the signers, if they prove that the new committee succeeds the old."""
    old, new, file = read_committee(old_json), read_committee(new_json), json.loads(old_json)
    with reading(data, b"QRsu") as proof:
        require(proof.take(64) == old.fingerprint + new.fingerprint, "other committees")
        signatures = [(proof.number(2), proof.take(64)) for _ in range(proof.number(4))]
    require((new.previous, new.epoch) == (old.fingerprint, old.epoch + 1), "not the next epoch")
    signers = [signer for signer, _ in signatures]
    require(signers == sorted(set(signers)), "order")
    operators = {member["id"]: bytes.fromhex(member["operator"]) for member in file["members"]}
    message = h("succession", old.fingerprint, new.fingerprint)
    require(all(m in operators and signed(operators[m], message, s) for m, s in signatures), "signature")
    weight = sum(old.weights[signer] for signer in signers)
    require(weight >= sum(old.weights.values()) - file["faults"], "too few signers")
    return signers
