#!/usr/bin/env python3
"""Fetch the collateral that a roster pins, given one quote from each kind of machine."""

import argparse
import asyncio
import json
import sys
import time
from pathlib import Path

try:
    import dcap_qvl  # type: ignore[import-untyped, import-not-found, unused-ignore]
except ImportError:
    sys.exit("error: this needs the Python package dcap-qvl: pip install dcap-qvl")

INTEL = "https://api.trustedservices.intel.com"


async def fetch(url: str, path: Path) -> dict[str, str]:
    """Fetch the collateral for one quote, and report what it says of that machine."""
    quote = path.read_bytes()
    collateral = await dcap_qvl.get_collateral(url, quote)
    status = dcap_qvl.verify(quote, collateral, int(time.time())).status
    entry: dict[str, str] = json.loads(collateral.to_json())
    # Each quote carries its own certificate, and without it machines of one kind share an entry.
    entry.pop("pck_certificate_chain", None)
    info = json.loads(entry["tcb_info"])
    print(
        f"{str(path)!r}: FMSPC {info['fmspc']}, TCB status {status}, "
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
    arguments = parser.parse_args()

    entries: list[dict[str, str]] = []
    try:
        for path in arguments.quotes:
            entry = asyncio.run(fetch(arguments.url, path))
            if entry not in entries:
                entries.append(entry)
        arguments.out.write_text(json.dumps(entries, indent=2, sort_keys=True) + "\n")
    except (OSError, ValueError) as error:
        sys.exit(f"error: {str(path)!r}: {error}")


if __name__ == "__main__":
    main()
