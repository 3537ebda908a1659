"""The `openssl` command verifies Ed25519 and ECDSA, from the PEM keys and signatures as written."""

import hashlib
import subprocess
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.utils import encode_dss_signature

from committee import MESSAGES, Committee

CURVES = {"common-signature-p256": b"prime256v1", "common-signature-secp256k1": b"secp256k1"}


def openssl(*arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(["openssl", *arguments], capture_output=True, timeout=60)


def accepts(
    committee: Committee, key: str, data: bytes, signature: bytes, *options: str, path: str = ""
) -> bool:
    public = committee.pem_key(key, *([f"--path={path}"] if path else []))
    pem, data_file, signature_file = map(committee.file, (public, data, signature))
    files: list[str | Path] = ["-inkey", pem, "-in", data_file, "-sigfile", signature_file]
    run = openssl("pkeyutl", "-verify", "-pubin", *files, *options)
    # A verdict either way, and not a failure to read something.
    assert run.stdout.startswith(b"Signature Verif"), run.stderr
    return run.returncode == 0


def test_openssl_verifies_ed25519(committee: Committee) -> None:
    key, message = "common-signature", MESSAGES["binary"]
    signature = committee.sign(key, message)
    assert accepts(committee, key, message, signature, "-rawin")
    assert not accepts(committee, key, message + b"!", signature, "-rawin")


@pytest.mark.parametrize("message", MESSAGES.values(), ids=MESSAGES.keys())
@pytest.mark.parametrize("key", CURVES)
def test_openssl_verifies_ecdsa(committee: Committee, key: str, message: bytes) -> None:
    signature = committee.sign(key, message)
    assert accepts(committee, key, message, signature, "-rawin", "-digest", "sha256")
    assert not accepts(committee, key, message + b"!", signature, "-rawin", "-digest", "sha256")


@pytest.mark.parametrize("key", ["ethereum", "p256-digests"])
def test_openssl_verifies_a_signed_digest(committee: Committee, key: str) -> None:
    digest = hashlib.sha3_256(b"pay").digest()
    signature = committee.sign(key, digest)
    der = encode_dss_signature(int.from_bytes(signature[:32]), int.from_bytes(signature[32:64]))
    assert accepts(committee, key, digest, der)
    assert not accepts(committee, key, hashlib.sha256(digest).digest(), der)


def test_openssl_verifies_frost_as_ed25519(committee: Committee) -> None:
    key, message = "split-signature-ed25519", MESSAGES["binary"]
    signature = committee.job(key, "m", message)["signature"]
    assert accepts(committee, key, message, signature, "-rawin")
    assert not accepts(committee, key, message + b"!", signature, "-rawin")


@pytest.mark.parametrize("message", MESSAGES.values(), ids=MESSAGES.keys())
@pytest.mark.parametrize("path", ["m", "m/0/7"])
@pytest.mark.parametrize("key", ["shared-p256", "shared-secp256k1"])
def test_openssl_verifies_shared_ecdsa(committee: Committee, key: str, path: str, message: bytes) -> None:
    der, options = committee.job(key, path, message)["der"], ("-rawin", "-digest", "sha256")
    assert accepts(committee, key, message, der, *options, path=path)
    assert not accepts(committee, key, message + b"!", der, *options, path=path)
    assert not accepts(committee, key, message, der, *options, path="m/0/8")


@pytest.mark.parametrize("key", ["shared-p256-digests", "shared-secp256k1-digests"])
def test_openssl_verifies_a_digest_under_a_derived_key(committee: Committee, key: str) -> None:
    digest = hashlib.sha3_256(b"pay").digest()
    der = committee.job(key, "m/5", digest)["der"]
    assert accepts(committee, key, digest, der, path="m/5")
    assert not accepts(committee, key, hashlib.sha256(digest).digest(), der, path="m/5")


@pytest.mark.parametrize(("key", "curve"), CURVES.items())
def test_the_pem_key_is_the_raw_key_on_its_curve(committee: Committee, key: str, curve: bytes) -> None:
    read: list[str | Path] = ["ec", "-pubin", "-in", committee.file(committee.pem_key(key))]
    assert b"ASN1 OID: " + curve in openssl(*read, "-text", "-noout").stdout
    assert openssl(*read, "-conv_form", "compressed", "-outform", "DER").stdout[-33:] == committee.raw_key(
        key
    )
    assert openssl(*read).stdout == committee.pem_key(key)
