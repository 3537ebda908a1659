"""A reader that knows only docs/formats.md agrees with every release's golden files."""

import hmac
import json
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pqcrypto.sign import slh_dsa_sha2_128f

from formats import bls, ristretto
from formats.ciphertexts import open_hpke, read_tdh2
from formats.committee import Committee, Key, read_committee, read_public_key, roster_id
from formats.evidence import convicted
from formats.sealed import State, common_public, ed25519_public, read_state, slh_dsa_seeds
from formats.shares import Share, combine, read_share
from formats.wire import Refused, h32, hs, sized, stream

GOLDEN = Path(__file__).parents[2] / "untrusted/tests/golden"
RELEASES = sorted(path for path in GOLDEN.iterdir() if path.is_dir())
LABEL = b"golden"


def epoch(folder: Path) -> tuple[Committee, dict[int, State]]:
    committee = read_committee((folder / "committee.json").read_text())
    return committee, {m: read_state((folder / f"{m}/keys.sealed").read_bytes()) for m in committee.validity}


@dataclass(frozen=True)
class Sample:
    """One key's folder, with the second epoch."""

    folder: Path
    committee: Committee
    states: dict[int, State]

    def __getitem__(self, name: str) -> bytes:
        return (self.folder / name).read_bytes()

    @property
    def key(self) -> Key:
        return self.committee.keys[self.folder.name]

    @property
    def seed(self) -> bytes:
        return self.states[1].secrets[self.key.position]

    def subject(self, batch: bool = False) -> bytes:
        label = b"" if "signature" in self.key.scheme else LABEL
        zeros = bytes(8 if "coin" in self.key.scheme else 32)
        items = [self["input"], zeros, self["input"]] if batch else [self["input"]]
        return bytes([batch]) + b"".join(sized(label) + sized(item) for item in items)

    def shares(self, batch: bool = False) -> list[Share]:
        paths = sorted(self.folder.glob("*.batch-share" if batch else "*.share"))
        shares = [read_share(self.committee, self.subject(batch), path.read_bytes()) for path in paths]
        assert [(s.key, s.member) for s in shares] == [(self.key, int(path.stem)) for path in paths] != []
        return shares

    def combined(self) -> bytes:
        return combine(self.key, {share.member: share.decode()[0][0] for share in self.shares()})


@pytest.fixture
def sample(request: pytest.FixtureRequest) -> Sample:
    return Sample(request.param, *epoch(request.param.parents[1] / "epoch-2"))


def each(*patterns: str) -> pytest.MarkDecorator:
    """Runs a test on every key's folder that matches, in every release."""
    folders = [path for pattern in patterns for path in sorted(GOLDEN.glob(f"*/keys/{pattern}"))]
    assert folders
    return pytest.mark.parametrize("sample", folders, indirect=True, ids=lambda p: f"{p.parts[-3]}/{p.name}")


each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def flip(data: bytes, at: int) -> bytes:
    changed = bytearray(data)
    changed[at] ^= 2
    return bytes(changed)


@each_release
def test_endorsed_committees_lead_back_to_the_roster(release: Path) -> None:
    first, second = (epoch(release / name)[0] for name in ("epoch-1", "epoch-2"))
    assert first.roster == roster_id((release / "roster.toml").read_text())
    assert (first.previous, second.previous) == (b"", first.fingerprint)


@each_release
@pytest.mark.parametrize("name", ["epoch-1", "epoch-2"])
def test_sealed_secrets_give_the_committees_keys(release: Path, name: str) -> None:
    committee, states = epoch(release / name)
    for member, state in states.items():
        assert (state.fingerprint, state.member) == (committee.fingerprint, member)
        assert ed25519_public(state.validity_seed) == committee.validity[member]
        for key, secret in zip(committee.keys.values(), state.secrets, strict=True):
            if key.common:
                assert [state.verification(key)] == key.verification
                assert common_public(key, secret) == key.public
            else:
                assert state.verification(key) == committee.verification(key, member)


@each("*")
def test_a_public_key_file_is_the_committees_key(sample: Sample) -> None:
    assert read_public_key(sample["public-key"]) == (sample.key.scheme, sample.key.digests, sample.key.public)


@each("*-g2")
def test_a_share_in_g2_is_its_members_point(sample: Sample) -> None:
    for share in sample.shares():
        assert share.payload == bls.share_in_g2(
            sample.states[share.member].scalar(sample.key), sample["input"]
        )
        assert sample.key.scheme.startswith("standard-") or share.is_signed()


# Interactive keys have no shares.
@each("common-*", "s*-encryption*", "s*-coin*", "s*-signature")
@pytest.mark.parametrize("batch", [False, True], ids=["single", "batch"])
def test_a_share_has_its_members_points_proof_and_tag(sample: Sample, batch: bool) -> None:
    key = sample.key
    total = bls.total if key.bls else ristretto.total
    for share in sample.shares(batch):
        secret = sample.states[share.member].scalar(key)
        assert share.decode()[0] == [total([(secret, base)]) for base in share.bases]
        # Pairings are slow, and the line above implies them.
        assert key.bls or share.is_sound()
        if key.macs:
            assert share.tag == sample.states[1].mac(key, share.member, h32("input", sample.subject(batch)))
        elif not key.scheme.startswith("standard-"):
            assert share.is_signed()


@each("standard-signature", "split-signature")
def test_shares_combine_into_the_keys_signature(sample: Sample) -> None:
    assert bls.compress(sample.combined()) == sample["result"]
    assert bls.pairs(sample.key.public, bls.base(bls.SIGNATURE_TAG, sample["input"]), sample.combined())


@each("common-signature", "common-signature-bls")
def test_a_seed_gives_the_signature(sample: Sample) -> None:
    if sample.key.bls:
        secret, base = hs(bls.ORDER, "bls key", sample.seed), bls.base(bls.SIGNATURE_TAG, sample["input"])
        assert bls.compress(bls.total([(secret, base)])) == sample["result"]
    else:
        assert Ed25519PrivateKey.from_private_bytes(sample.seed).sign(sample["input"]) == sample["result"]


@each("*slhdsa*")
def test_a_seed_gives_the_slh_dsa_key(sample: Sample) -> None:
    (secret, prf, seed), public = slh_dsa_seeds(sample.key, sample.seed), sample.key.public[:32]
    assert seed == public[:16]
    slh_dsa_sha2_128f.verify(public, b"", slh_dsa_sha2_128f.sign(secret + prf + public, b""))
    # SK.prf shows only in the randomizer, with which a signature opens (FIPS 205).
    framed = b"\0\0quorate/slhdsa128f-secp256k1\0" + sample["input"]
    assert hmac.digest(prf, seed + framed, "sha256")[:16] == sample["result"][:16]


@each("standard-encryption*", "split-encryption*")
def test_only_the_combined_point_opens_a_ciphertext(sample: Sample) -> None:
    ciphertext = read_tdh2(sample.key.public, LABEL, sample["input"])
    assert ciphertext.open(sample.combined()) == (sample["opening"], sample["result"])
    with pytest.raises(Refused, match="seed"):
        ciphertext.open(ristretto.G)
    with pytest.raises(Refused, match="proof"):
        read_tdh2(sample.key.public, LABEL, flip(sample["input"], -1))


@each("common-encryption*")
def test_a_seed_opens_a_common_ciphertext(sample: Sample) -> None:
    assert open_hpke(sample.seed, LABEL, sample["input"]) == sample["result"]


@each("*-coin*")
def test_a_toss_gives_the_coin_and_its_pick(sample: Sample) -> None:
    if sample.key.common:
        coin = hmac.digest(sample.seed, sample["input"] + LABEL, "sha512")[:32]
    elif sample.key.bls:
        assert bls.compress(sample.combined()) == sample["proof"]
        coin = h32("bls coin", sample["proof"])
    else:
        coin = h32("coin value", sample.key.public, LABEL, sample["input"], sample.combined())
    assert coin == sample["result"]

    m = 1_000_003
    draws = (int.from_bytes(block[:8]) for block in stream("coin pick", coin, m))
    assert next(draw for draw in draws if draw < 2**64 // m * m) % m == int.from_bytes(sample["pick"])


@each("split-encryption*", "split-signature", "split-coin-bls")
def test_evidence_convicts_only_the_member_who_cheated(sample: Sample) -> None:
    assert convicted(sample.committee, sample["evidence"]) == 1
    for share, why in (sample["2.share"], "no fault"), (flip(sample["2.share"], 90), "not a signed"):
        with pytest.raises(Refused, match=why):
            convicted(sample.committee, b"QRev\1" + sized(share) + sized(sample.subject()) + b"\0")


@each("split-encryption.combinatorial")
def test_a_correction_needs_its_proof(sample: Sample) -> None:
    with pytest.raises(Refused, match="proof"):
        convicted(sample.committee, flip(sample["evidence"], -32))


@each("standard-coin")
def test_a_proof_is_bound_to_its_header(sample: Sample) -> None:
    share = sample.shares()[0]
    assert not replace(share, header=flip(share.header, -1)).is_sound()


@each_release
def test_altered_committees_and_sealed_files_are_refused(release: Path) -> None:
    file = json.loads((release / "epoch-2/committee.json").read_text())
    for change, why in ({"faults": 0}, "fingerprint"), ({"signatures": file["signatures"][1:]}, "too few"):
        with pytest.raises(Refused, match=why):
            read_committee(json.dumps(file | change))
    with pytest.raises(Refused, match="checksum"):
        read_state(flip((release / "epoch-2/1/keys.sealed").read_bytes(), 100))
