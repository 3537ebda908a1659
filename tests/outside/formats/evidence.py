"""Evidence against a member of a split key."""

from .committee import Committee
from .shares import proves, read_share
from .wire import reading, require


def convicted(committee: Committee, data: bytes) -> int:
    """The member against whom the evidence holds."""
    with reading(data, b"QRev") as file:
        encoded, subject = file.sized(), file.sized()
        correction = (file.number(4), file.take(32), file.take(96)) if file.flag() else None
    share = read_share(committee, subject, encoded)
    require(share.key.scheme.startswith("split-") and share.is_signed(), "not a signed split share")
    if share.is_sound():
        slot, true, proof = correction or (len(share.bases), b"", b"")
        require(share.key.combinatorial and slot < len(share.bases), "no fault shown")
        require(true != share.decode()[0][slot], "no fault shown")
        require(proves(b"correction" + share.header, share.bases[slot], [share.vk], [true], proof), "proof")
    return share.member
