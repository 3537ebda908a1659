"""A committee that is driven through the `quorate` command, as an operator would, and the example `sign`."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

MESSAGES = {"empty": b"", "binary": bytes(range(256)) * 9}


def run(*command: str | Path, expect: int = 0) -> bytes:
    """Runs a program, and returns its standard output."""
    ended = subprocess.run(command, capture_output=True, timeout=120)
    assert ended.returncode == expect, ended.stderr.decode(errors="replace")
    return ended.stdout


def quorate(*arguments: str | Path, expect: int = 0) -> bytes:
    """Runs the command that $QUORATE names."""
    return run(os.environ["QUORATE"], *arguments, expect=expect)


@dataclass(frozen=True)
class Committee:
    """Three members. Members 1 and 3 make shares, and member 2 combines them."""

    root: Path

    @classmethod
    def set_up(cls, root: Path, keys: dict[str, str]) -> "Committee":
        options = [f"--key={name}={scheme}" for name, scheme in keys.items()]
        quorate("setup", "--local", "--members=3", *options, "--dir", root / "net")
        return cls(root)

    def path(self) -> Path:
        """A path that is free."""
        return Path(mkdtemp(dir=self.root)) / "file"

    def file(self, content: bytes) -> Path:
        path = self.path()
        path.write_bytes(content)
        return path

    def public(self, command: str, key: str, *arguments: str | Path, expect: int = 0) -> bytes:
        """Runs a command that needs only the committee file."""
        committee = self.root / "net/committee.json"
        return quorate(command, "--committee", committee, "--key", key, *arguments, expect=expect)

    def member(self, member: int, command: str, key: str, *arguments: str | Path, expect: int = 0) -> bytes:
        """Runs a command in a member's enclave, and returns its result."""
        directory = self.root / "net" / str(member)
        return quorate(command, "--dir", directory, "--key", key, "--out=-", *arguments, expect=expect)

    def json(self) -> str:
        return (self.root / "net/committee.json").read_text()

    def raw_key(self, key: str, *options: str) -> bytes:
        return bytes.fromhex(self.public("pubkey", key, *options).decode())

    def pem_key(self, key: str, *options: str) -> bytes:
        return self.public("pubkey", key, "--format=pem", *options)

    def _round(self, key: str, subject: list[str | Path], *options: str | Path, expect: int = 0) -> bytes:
        shares = [self.file(self.member(member, "share", key, *subject)) for member in (1, 3)]
        return self.member(2, "combine", key, *subject, *options, *shares, expect=expect)

    def sign(self, key: str, message: bytes) -> bytes:
        """A signature, which `quorate verify` has accepted."""
        path = self.file(message)
        signature = self._round(key, ["--in", path])
        self.public("verify", key, "--in", path, "--signature", self.file(signature))
        return signature

    def job(self, key: str, path: str, message: bytes) -> dict[str, bytes]:
        """Signs under an interactive key. Gives the `key` at `path`, the `signature` and ECDSA's `der`."""
        example = Path(os.environ["QUORATE"]).parent / "examples/sign"
        lines = run(example, self.root / "net", key, path, self.file(message)).decode().splitlines()
        return {name: bytes.fromhex(value) for name, value in map(str.split, lines)}

    def decrypt(self, key: str, label: bytes, ciphertext: bytes, expect: int = 0) -> bytes:
        return self._round(key, ["--in", self.file(ciphertext), f"--label-hex={label.hex()}"], expect=expect)

    def toss(self, key: str, label: bytes, number: int) -> tuple[bytes, bytes]:
        """A coin and its proof."""
        proof = self.path()
        coin = self._round(key, [f"--toss={number}", f"--label-hex={label.hex()}"], "--proof-out", proof)
        return coin, proof.read_bytes()
