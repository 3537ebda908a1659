"""Other implementations verify each half of a hybrid signature, over the framed message only.

ML-DSA and ECDSA go to the OpenSSL inside `cryptography`, and SLH-DSA to `pqcrypto`. Neither uses
the signature crates that Quorate does. FN-DSA's half has no second verifier here.
"""

from collections.abc import Callable

import pqcrypto
import pytest
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric import ec, mldsa
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature
from cryptography.hazmat.primitives.hashes import SHA256
from pqcrypto.sign import slh_dsa_sha2_128f

from committee import MESSAGES, Committee

# Takes a public key, a message and a signature, and raises unless its half of them holds.
Verifier = Callable[[bytes, bytes, bytes], None]


def ml_dsa(public: bytes, message: bytes, signature: bytes) -> None:
    mldsa.MLDSA44PublicKey.from_public_bytes(public[:-33]).verify(signature[:-64], message)


def slh_dsa(public: bytes, message: bytes, signature: bytes) -> None:
    slh_dsa_sha2_128f.verify(public[:-33], message, signature[:-64])


def ecdsa(public: bytes, message: bytes, signature: bytes) -> None:
    key = ec.EllipticCurvePublicKey.from_encoded_point(ec.SECP256K1(), public[-33:])
    der = encode_dss_signature(int.from_bytes(signature[-64:-32]), int.from_bytes(signature[-32:]))
    key.verify(der, message, ec.ECDSA(SHA256()))


HALVES: dict[str, list[Verifier]] = {
    "mldsa44-secp256k1": [ml_dsa, ecdsa],
    "slhdsa128f-secp256k1": [slh_dsa, ecdsa],
    "fndsa1024-secp256k1": [ecdsa],
}


@pytest.mark.parametrize("message", MESSAGES.values(), ids=MESSAGES.keys())
@pytest.mark.parametrize("suite", HALVES)
def test_each_half_signs_the_framed_message(committee: Committee, suite: str, message: bytes) -> None:
    key = f"common-signature-{suite}"
    public, signature = committee.raw_key(key), committee.sign(key, message)
    for verify in HALVES[suite]:
        verify(public, b"quorate/" + suite.encode() + b"\0" + message, signature)
        with pytest.raises((InvalidSignature, pqcrypto.InvalidSignatureError)):
            verify(public, message, signature)
