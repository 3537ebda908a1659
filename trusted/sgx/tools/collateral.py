#!/usr/bin/env python3
"""Fetch the collateral that a roster pins, given one quote from each kind of machine."""

import argparse
import asyncio
import json
import sys
import time
import urllib.parse
import urllib.request
from pathlib import Path

try:
    import dcap_qvl  # type: ignore[import-untyped, import-not-found, unused-ignore]
except ImportError:
    sys.exit("error: this needs the Python package dcap-qvl: pip install dcap-qvl")

INTEL = "https://api.trustedservices.intel.com"


def signed(url: str, name: str, header: str) -> tuple[str, str, str]:
    """Fetch one signed document: its exact text, its signature, and its signer's certificates."""
    with urllib.request.urlopen(url, timeout=60) as response:
        body = response.read(1 << 20).decode()
        chain = response.headers.get(header) or response.headers.get(f"SGX-{header}")
    whole = json.loads(body)
    if not chain or name not in whole or "signature" not in whole:
        raise ValueError(f"{url} gave no signed {name}")
    start = body.index("{", body.index(f'"{name}"'))
    _, end = json.JSONDecoder().raw_decode(body, start)
    return body[start:end], whole["signature"], urllib.parse.unquote(chain)


def move_to_early_track(entry: dict[str, str], url: str) -> None:
    """Replace the two documents that depend on the track. dcap-qvl asks only for the standard one."""
    base = (
        url.rstrip("/").removesuffix("/sgx/certification/v4") + "/sgx/certification/v4"
    )
    fmspc = json.loads(entry["tcb_info"])["fmspc"]
    for field, query, name, header in [
        ("tcb_info", f"tcb?fmspc={fmspc}&", "tcbInfo", "TCB-Info-Issuer-Chain"),
        (
            "qe_identity",
            "qe/identity?",
            "enclaveIdentity",
            "Enclave-Identity-Issuer-Chain",
        ),
    ]:
        text, signature, chain = signed(f"{base}/{query}update=early", name, header)
        entry[field] = text
        entry[f"{field}_signature"] = signature
        entry[f"{field}_issuer_chain"] = chain


async def fetch(url: str, track: str, path: Path) -> dict[str, str]:
    """Fetch the collateral for one quote, and report what it says of that machine."""
    quote = path.read_bytes()
    collateral = await dcap_qvl.get_collateral(url, quote)
    entry: dict[str, str] = json.loads(collateral.to_json())
    if track == "early":
        move_to_early_track(entry, url)
        collateral = dcap_qvl.QuoteCollateralV3.from_json(json.dumps(entry))
    report = dcap_qvl.verify(quote, collateral, int(time.time()))
    # Each quote carries its own certificate, and without it machines of one kind share an entry.
    entry.pop("pck_certificate_chain", None)
    info = json.loads(entry["tcb_info"])
    print(
        f"{str(path)!r}: FMSPC {info['fmspc']}, evaluation {info['tcbEvaluationDataNumber']}, "
        f"TCB status {report.status}, advisories {json.dumps(list(report.advisory_ids))}, "
        f"valid from {info['issueDate']} until about {info['nextUpdate']}",
        file=sys.stderr,
    )
    return entry


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("quotes", nargs="+", type=Path, metavar="QUOTE")
    parser.add_argument(
        "--out", required=True, type=Path, help="the JSON file to write"
    )
    parser.add_argument(
        "--url", default=INTEL, help="Intel's service (the default) or a PCCS"
    )
    parser.add_argument(
        "--track",
        choices=["early", "standard"],
        default="early",
        help="early (the default) knows of a flaw once it is public; standard trails it",
    )
    arguments = parser.parse_args()

    entries: list[dict[str, str]] = []
    try:
        for path in arguments.quotes:
            entry = asyncio.run(fetch(arguments.url, arguments.track, path))
            if entry not in entries:
                entries.append(entry)
        path = arguments.out
        path.write_text(json.dumps(entries, indent=2, sort_keys=True) + "\n")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {str(path)!r}: {error}")


if __name__ == "__main__":
    main()
