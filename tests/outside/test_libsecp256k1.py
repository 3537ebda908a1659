"""libsecp256k1 derives each key from `committee.json` alone, and verifies what the members sign under it."""

import hashlib
import hmac
from collections.abc import Iterator

import pytest
from coincurve import PublicKey, PublicKeyXOnly
from embit.hashes import tagged_hash
from embit.script import Script, Witness
from embit.transaction import Transaction, TransactionInput, TransactionOutput

from committee import MESSAGES, Committee
from formats.committee import read_committee

SCHNORR = "split-signature-bip340"
# The Merkle root of a tree with one leaf: version 0xc0, and the one-byte script OP_TRUE.
ONE_LEAF = tagged_hash("TapLeaf", bytes([0xC0, 1, 0x51]))


def extended_key(committee: Committee, key: str) -> bytes:
    return read_committee(committee.json()).keys[key].extended


def derive(extended: bytes, path: str) -> PublicKey:
    """BIP-32's public derivation, along a path such as m/0/7."""
    chain_code, point = extended[:32], PublicKey(extended[32:])
    for index in map(int, path.split("/")[1:]):
        mac = hmac.digest(chain_code, point.format() + index.to_bytes(4), "sha512")
        chain_code, point = mac[32:], point.add(mac[:32])
    return point


def x_only(point: PublicKey) -> PublicKeyXOnly:
    return PublicKeyXOnly(point.format()[1:])


def is_odd(point: PublicKey) -> bool:
    return point.format()[0] == 3


def outputs(extended: bytes, merkle_root: bytes) -> Iterator[tuple[str, bytes]]:
    """The path of an internal key and its output key (BIP-341), once for each pair of their parities.

    The signers negate their shares for each odd point, so these are four different cases.
    """
    seen = set()
    for path in (f"m/0/{index}" for index in range(256)):
        internal = derive(extended, path)
        output = x_only(internal)
        output.tweak_add(tagged_hash("TapTweak", output.format() + merkle_root))
        if (parities := (is_odd(internal), output.parity)) not in seen:
            seen.add(parities)
            yield path, output.format()
    assert len(seen) == 4


@pytest.mark.parametrize("message", [*MESSAGES.values(), bytes(32)], ids=[*MESSAGES, "32 bytes"])
@pytest.mark.parametrize("path", ["m", "m/0/2147483647"])
def test_bip340_verifies_at_any_length(committee: Committee, path: str, message: bytes) -> None:
    key, signed = (
        x_only(derive(extended_key(committee, SCHNORR), path)),
        committee.job(SCHNORR, path, message),
    )
    assert key.format() == signed["key"] == committee.raw_key(SCHNORR, f"--path={path}")
    assert key.verify(signed["signature"], message)
    assert not key.verify(signed["signature"], message + b"!")


@pytest.mark.parametrize("merkle_root", [b"", ONE_LEAF], ids=["no scripts", "one script"])
def test_a_taproot_output_is_spent_by_its_key_path(committee: Committee, merkle_root: bytes) -> None:
    for internal, output in outputs(extended_key(committee, SCHNORR), merkle_root):
        path = f"{internal}/tr:{merkle_root.hex()}" if merkle_root else f"{internal}/tr"
        assert committee.raw_key(SCHNORR, f"--path={path}") == output
        # OP_1, and a push of the output key.
        locked = Script(bytes([0x51, 32]) + output)
        funding = Transaction(
            vin=[TransactionInput(bytes([1] * 32), 0)], vout=[TransactionOutput(50_000, locked)]
        )
        spend = Transaction(
            vin=[TransactionInput(funding.txid(), 0)], vout=[TransactionOutput(49_000, locked)]
        )
        signed = committee.job(SCHNORR, path, spend.sighash_taproot(0, [locked], [50_000]))
        spend.vin[0].witness = Witness([signed["signature"]])

        # What a node does with the transaction's bytes and the output that it spends.
        received = Transaction.parse(spend.serialize())
        [signature], key = received.vin[0].witness.items, PublicKeyXOnly(output)
        assert key.verify(signature, received.sighash_taproot(0, [locked], [50_000]))
        received.vout[0].value -= 1
        altered = Transaction.parse(received.serialize())
        assert not key.verify(signature, altered.sighash_taproot(0, [locked], [50_000]))


@pytest.mark.parametrize("path", ["m", "m/0/7"])
def test_shared_ecdsa_verifies_with_a_low_s(committee: Committee, path: str) -> None:
    name = "shared-secp256k1"
    key = derive(extended_key(committee, name), path)
    # libsecp256k1 refuses a high `s`, which half of all signatures would have.
    for message in (bytes([number]) for number in range(4)):
        signed = committee.job(name, path, message)
        assert key.format() == signed["key"]
        assert key.verify(signed["der"], message)
        assert not key.verify(signed["der"], message + b"!")


@pytest.mark.parametrize("path", ["m", "m/0/7"])
def test_the_key_is_recovered_from_a_signed_digest(committee: Committee, path: str) -> None:
    name, unseen = "shared-secp256k1-digests", {0, 1}
    key = derive(extended_key(committee, name), path)
    for number in range(64):
        digest = hashlib.sha256(bytes([number])).digest()
        signed = committee.job(name, path, digest)
        assert key.verify(signed["der"], digest, hasher=None)
        scalars, recovery_id = signed["signature"][:64], signed["signature"][64]
        for tried in (0, 1):
            recovered = PublicKey.from_signature_and_message(scalars + bytes([tried]), digest, hasher=None)
            assert (recovered.format() == key.format()) == (tried == recovery_id)
        unseen.discard(recovery_id)
        if not unseen:
            break
    assert not unseen
