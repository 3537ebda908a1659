"""One real set-up serves all the checks."""

import pytest

from committee import Committee

SCHEMES = [
    "common-encryption",
    "standard-signature",
    "split-signature",
    "standard-signature-g2",
    "split-signature-g2",
    "standard-coin-bls",
    "split-coin",
    "split-coin-bls",
    "common-signature",
    "common-signature-bls",
    "common-signature-p256",
    "common-signature-secp256k1",
    "common-signature-mldsa44-secp256k1",
    "common-signature-slhdsa128f-secp256k1",
    "common-signature-fndsa1024-secp256k1",
    "split-signature-ed25519",
    "split-signature-bip340",
]
DIGEST_KEYS = {
    "ethereum": "common-signature-secp256k1,digests=true",
    "p256-digests": "common-signature-p256,digests=true",
}
SHARED_ECDSA_KEYS = {
    "shared-secp256k1": "standard-signature-secp256k1,protocol=djnpo",
    "shared-secp256k1-digests": "standard-signature-secp256k1,protocol=djnpo,digests=true",
    "shared-p256": "standard-signature-p256,protocol=djnpo",
    "shared-p256-digests": "standard-signature-p256,protocol=djnpo,digests=true",
}


@pytest.fixture(scope="session")
def committee(tmp_path_factory: pytest.TempPathFactory) -> Committee:
    keys = {scheme: scheme for scheme in SCHEMES} | DIGEST_KEYS | {"bare-coin": "split-coin,forensics=none"}
    return Committee.set_up(tmp_path_factory.mktemp("committee"), keys | SHARED_ECDSA_KEYS)
