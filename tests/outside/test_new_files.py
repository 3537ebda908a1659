"""The reader of docs/formats.md also agrees with files that the command writes now."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from committee import Committee, quorate
from formats.bls import compress
from formats.committee import read_committee, read_public_key
from formats.sealed import read_state
from formats.shares import combine, read_share
from formats.succession import check_succession
from formats.wire import Refused, h32, sized


def test_a_version_2_committee_binds_its_terms_and_needs_all_but_absent(committee: Committee) -> None:
    file = json.loads(committee.json())
    assert (file["version"], file["faults"], file["terms"]["absent"]) == (2, 1, 0)
    state = read_state((committee.root / "net/1/keys.sealed").read_bytes())
    assert read_committee(json.dumps(file)).fingerprint == state.fingerprint
    for change, why in (
        ({"terms": file["terms"] | {"absent": 1}}, "fingerprint"),
        ({"terms": file["terms"] | {"exposed": ["common-signature"]}}, "fingerprint"),
        ({"terms": file["terms"] | {"chain": "chain 7"}}, "fingerprint"),
        ({"signatures": file["signatures"][1:]}, "too few"),
    ):
        with pytest.raises(Refused, match=why):
            read_committee(json.dumps(file | change))


def test_a_committee_binds_a_keys_protocol_and_extended_key(committee: Committee) -> None:
    for name, change, why in (
        ("shared-p256", {"protocol": "dkls"}, "fingerprint"),
        ("shared-p256", {"extended_key": "00" * 32 + committee.raw_key("shared-p256").hex()}, "fingerprint"),
        ("split-signature-bip340", {"extended_key": "00" * 32 + "02" * 33}, "extended key"),
        ("split-signature-ed25519", {"extended_key": "02" * 65}, "extended key"),
        ("split-signature-ed25519", {"protocol": "djnpo"}, "protocol"),
    ):
        file = json.loads(committee.json())
        next(key for key in file["keys"] if key["name"] == name).update(change)
        with pytest.raises(Refused, match=why):
            read_committee(json.dumps(file))


def test_each_public_key_file_names_its_scheme(committee: Committee) -> None:
    for name, key in read_committee(committee.json()).keys.items():
        file = committee.public("pubkey", name, "--format=quorate")
        assert read_public_key(file) == (key.scheme, key.digests, key.public)


@pytest.mark.parametrize(("name", "proof_len"), [("split-coin", 96), ("bare-coin", 0)])
def test_a_split_coins_shares_are_proved_by_default(committee: Committee, name: str, proof_len: int) -> None:
    public, toss = read_committee(committee.json()), ["--toss=7", "--label=leader"]
    key, number = public.keys[name], (7).to_bytes(8)
    files = [committee.member(member, "share", name, *toss) for member in (1, 3)]
    shares = [read_share(public, b"\0" + sized(b"leader") + sized(number), file) for file in files]
    for share in shares:
        assert (share.is_signed(), share.is_sound(), len(share.decode()[1])) == (True, True, proof_len)
    swapped = replace(shares[0], payload=shares[1].payload[:32] + shares[0].payload[32:])
    assert swapped.is_sound() == (proof_len == 0)

    point = combine(key, {share.member: share.decode()[0][0] for share in shares})
    coin = committee.member(2, "combine", name, *toss, *map(committee.file, files))
    assert coin == h32("coin value", key.public, b"leader", number, point)


def test_a_weighted_member_sends_a_point_for_each_unit_and_one_proof(tmp_path: Path) -> None:
    keys = "--key=coin=split-coin", "--key=votes=split-signature"
    quorate("setup", "--local", "--members=3", "--weights=3,2,2", *keys, "--dir", tmp_path / "net")
    committee = Committee(tmp_path)
    public, number = read_committee(committee.json()), (7).to_bytes(8)
    assert [public.indices(member) for member in (1, 2, 3)] == [[1, 2, 3], [4, 5], [6, 7]]

    def combined(name: str, flags: list[str], subject: bytes) -> tuple[bytes, bytes]:
        """What the shares of members 2 and 3 interpolate to, and what the command makes of them."""
        files = [committee.member(member, "share", name, *flags) for member in (2, 3)]
        points: dict[int, bytes] = {}
        for share in (read_share(public, b"\0" + subject, file) for file in files):
            assert (share.is_signed(), share.is_sound()) == (True, True)
            points.update(zip(public.indices(share.member), share.decode()[0], strict=True))
            first, second = share.decode()[0]
            assert not replace(share, payload=share.payload.replace(first, second)).is_sound()
        result = committee.member(1, "combine", name, *flags, *map(committee.file, files))
        return combine(public.keys[name], points), result

    point, coin = combined("coin", ["--toss=7", "--label=leader"], sized(b"leader") + sized(number))
    assert coin == h32("coin value", public.keys["coin"].public, b"leader", number, point)
    point, signature = combined("votes", ["--in-hex=ab"], sized(b"") + sized(b"\xab"))
    assert signature == compress(point)


def test_a_succession_needs_the_old_n_minus_t(tmp_path: Path) -> None:
    committee = Committee.set_up(tmp_path, {"coin": "standard-coin"})
    old, new = tmp_path / "net", tmp_path / "next"
    roster = committee.file(quorate("roster", "next", "--from-dir", old, "--roster", old / "roster.toml"))

    def hand_over(member: str) -> Path:
        identity = f"--identity={old}/operators/{member}.pem"
        quorate("handover", "--roster", roster, identity, "--from-dir", old / member, "--dir", new / member)
        signature = quorate(
            "succeed", identity, "--dir", old / member, "--successor", new / member, "--out=-"
        )
        return committee.file(signature)

    with ThreadPoolExecutor(3) as pool:
        first, _, third = pool.map(hand_over, "123")
    proof = quorate(
        "verify", "--committee", old, "--successor", new / "1", "--out=-", "--succession", third, first
    )
    files = committee.json(), (new / "1/committee.json").read_text()
    assert check_succession(proof, *files) == [1, 3]
    for data, why in ((first.read_bytes(), "too few"), (proof[:-64] + bytes(64), "signature")):
        with pytest.raises(Refused, match=why):
            check_succession(data, *files)
