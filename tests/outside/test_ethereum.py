"""The committee signs Ethereum transactions, and eth-account recovers its address from them."""

from typing import Any

from eth_account import Account
from eth_account.typed_transactions import TypedTransaction
from eth_keys.datatypes import PublicKey

from committee import Committee

KEY = "ethereum"


def transfer(nonce: int) -> dict[str, Any]:
    """An EIP-1559 transaction."""
    fees = {"gas": 21_000, "maxFeePerGas": 2 * 10**9, "maxPriorityFeePerGas": 10**9}
    return {"type": 2, "chainId": 1, "nonce": nonce, "to": bytes(20), "value": 1, "data": b""} | fees


def test_the_sender_of_a_signed_transaction_is_the_committee(committee: Committee) -> None:
    address = PublicKey.from_compressed_bytes(committee.raw_key(KEY)).to_checksum_address()
    assert committee.public("pubkey", KEY, "--format=ethereum").decode() == address + "\n"
    unseen = {0, 1}
    for nonce in range(64):
        signature = committee.sign(KEY, TypedTransaction.from_dict(transfer(nonce)).hash())
        assert len(signature) == 65
        signed = transfer(nonce) | {
            "r": int.from_bytes(signature[:32]),
            "s": int.from_bytes(signature[32:64]),
        }
        parity = signature[64]
        for v in (0, 1):
            sender = Account.recover_transaction(TypedTransaction.from_dict(signed | {"v": v}).encode())
            assert (sender == address) == (v == parity)
        unseen.discard(parity)
        if not unseen:
            break
    assert not unseen
