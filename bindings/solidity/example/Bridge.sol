// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Quorate} from "quorate-solidity/contracts/Quorate.sol";

/// @title Records another chain's state roots and coins
/// @notice Anyone may deliver them, since the committee's signature is the authority.
contract Bridge {
    bytes private _signatureKey;
    bytes private _coinKey;

    /// @notice The state root that the committee signed for each height.
    mapping(uint64 height => bytes32 root) public roots;
    /// @notice The committee's coin for each height.
    mapping(uint64 height => bytes32 coin) public coins;

    /// @notice Trusts two keys, as `quorate pubkey --format eip2537` prints them.
    /// @param signatureKey A BLS signature key.
    /// @param coinKey A BLS coin key.
    constructor(bytes memory signatureKey, bytes memory coinKey) {
        _signatureKey = signatureKey;
        _coinKey = coinKey;
    }

    /// @notice Records a state root. The message names this chain and contract, so it counts nowhere else.
    /// @param height The block's height.
    /// @param root Its state root.
    /// @param signature The committee's signature of all four.
    function recordRoot(uint64 height, bytes32 root, bytes calldata signature) external {
        Quorate.verify(_signatureKey, abi.encode(block.chainid, address(this), height, root), signature);
        roots[height] = root;
    }

    /// @notice Records a block's coin.
    /// @param height The block's height, which is the number of the toss.
    /// @param proof The coin's proof.
    function recordCoin(uint64 height, bytes calldata proof) external {
        coins[height] = Quorate.coin(_coinKey, "block", height, proof);
    }
}
