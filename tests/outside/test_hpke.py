"""A client with pyhpke, and nothing of Quorate's but the public key, encrypts to the committee."""

import pytest
from pyhpke import AEADId, CipherSuite, KDFId, KEMId

from committee import MESSAGES, Committee

KEY = "common-encryption"


def encrypt(public: bytes, label: bytes, plaintext: bytes) -> bytes:
    suite = CipherSuite.new(KEMId.DHKEM_X25519_HKDF_SHA256, KDFId.HKDF_SHA256, AEADId.CHACHA20_POLY1305)
    recipient = suite.kem.deserialize_public_key(public)
    enc, sender = suite.create_sender_context(recipient, info=b"quorate/1/common-encryption")
    body = sender.seal(plaintext, aad=label)
    return b"QRch\x01" + len(label).to_bytes(4) + label + enc + len(body).to_bytes(4) + body


@pytest.mark.parametrize("label", [b"", b"chain\x007"])
@pytest.mark.parametrize("plaintext", MESSAGES.values(), ids=MESSAGES.keys())
def test_the_committee_decrypts_what_pyhpke_sealed(
    committee: Committee, label: bytes, plaintext: bytes
) -> None:
    assert committee.decrypt(KEY, label, encrypt(committee.raw_key(KEY), label, plaintext)) == plaintext


def test_a_ciphertext_whose_label_was_swapped_is_malformed(committee: Committee) -> None:
    ciphertext = encrypt(committee.raw_key(KEY), b"chain 7", b"pay").replace(b"chain 7", b"chain 8")
    assert committee.decrypt(KEY, b"chain 8", ciphertext, expect=1) == b""
