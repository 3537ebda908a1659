"""py_ecc verifies BLS signatures in all three variants, and the proofs of the BLS coins."""

import hashlib

import pytest
from eth_typing import BLSPubkey, BLSSignature
from py_ecc.bls.ciphersuites import G2ProofOfPossession
from py_ecc.bls.g2_primitives import pubkey_to_G1, signature_to_G2, subgroup_check
from py_ecc.bls.hash_to_curve import hash_to_G1
from py_ecc.fields import optimized_bls12_381_FQ12 as FQ12
from py_ecc.optimized_bls12_381 import G2, final_exponentiate, neg, normalize, pairing

from committee import MESSAGES, Committee

SIGNATURE_TAG = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_"
COIN_TAG = b"QUORATE-COIN-V01-CS01-with-BLS12381G1_XMD:SHA-256_SSWU_RO_"


def accepts(public: bytes, tag: bytes, message: bytes, signature: bytes) -> bool:
    """Whether e(signature, g2) = e(H(message), public)."""
    assert (len(signature), len(public)) == (48, 96)
    # py_ecc names its decoders for Ethereum's variant, in which the groups are swapped.
    point, key = pubkey_to_G1(BLSPubkey(signature)), signature_to_G2(BLSSignature(public))
    assert subgroup_check(point)
    assert subgroup_check(key)
    hashed = hash_to_G1(message, tag, hashlib.sha256)  # type: ignore[arg-type]  # It does call this.
    product = pairing(neg(G2), point, final_exponentiate=False) * pairing(
        key, hashed, final_exponentiate=False
    )
    return final_exponentiate(product) == FQ12.one()


@pytest.mark.parametrize("key", ["standard-signature", "split-signature", "common-signature-bls"])
def test_py_ecc_verifies_a_signature(committee: Committee, key: str) -> None:
    public, message = committee.raw_key(key), MESSAGES["binary"]
    signature = committee.sign(key, message)
    assert accepts(public, SIGNATURE_TAG, message, signature)
    assert not accepts(public, SIGNATURE_TAG, message + b"!", signature)


@pytest.mark.parametrize("key", ["standard-signature-g2", "split-signature-g2"])
@pytest.mark.parametrize("message", MESSAGES.values(), ids=list(MESSAGES))
def test_py_ecc_verifies_a_signature_in_ethereums_suite(
    committee: Committee, key: str, message: bytes
) -> None:
    public, signature = BLSPubkey(committee.raw_key(key)), BLSSignature(committee.sign(key, message))
    assert G2ProofOfPossession.Verify(public, message, signature)
    assert not G2ProofOfPossession.Verify(public, message + b"!", signature)


def test_the_form_for_contracts_has_the_coordinates_that_py_ecc_finds(committee: Committee) -> None:
    in_g1 = normalize(pubkey_to_G1(BLSPubkey(committee.raw_key("split-signature-g2"))))
    x, y = normalize(signature_to_G2(BLSSignature(committee.raw_key("split-signature"))))
    for key, numbers in (("split-signature-g2", in_g1), ("split-signature", (*x.coeffs, *y.coeffs))):
        expected = "0x" + "".join(f"{int(number):0128x}" for number in numbers) + "\n"
        assert committee.public("pubkey", key, "--format=eip2537").decode() == expected


@pytest.mark.parametrize("key", ["standard-coin-bls", "split-coin-bls"])
def test_py_ecc_verifies_a_coin(committee: Committee, key: str) -> None:
    label, number = b"leader", 2**40 + 7
    public, toss = committee.raw_key(key), number.to_bytes(8) + label
    coin, proof = committee.toss(key, label, number)
    assert accepts(public, COIN_TAG, toss, proof)
    assert not accepts(public, SIGNATURE_TAG, toss, proof)

    transcript = b"".join(len(field).to_bytes(8) + field for field in (b"quorate/1/bls coin", proof))
    assert coin == hashlib.sha512(transcript).digest()[:32]
