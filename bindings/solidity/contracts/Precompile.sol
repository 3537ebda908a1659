// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

/// @title Calls to precompiles
/// @notice No part of the API, but for its errors.
library Precompile {
    address internal constant SHA256 = address(0x02);
    address internal constant MODEXP = address(0x05);
    address internal constant G1_ADD = address(0x0b);
    address internal constant G2_ADD = address(0x0d);
    address internal constant PAIRING_CHECK = address(0x0f);
    address internal constant MAP_TO_G1 = address(0x10);
    address internal constant MAP_TO_G2 = address(0x11);

    /// @notice A point is not in its subgroup, or the gas ran out. The EVM does not say which.
    /// @param precompile The precompile that failed.
    error PrecompileFailed(address precompile);

    /// @notice This chain lacks EIP-2537.
    /// @param precompile The address that did not answer as that precompile does.
    error PrecompileMissing(address precompile);

    // Calls a precompile whose answer has a known length.
    // It gets all the gas, since a fixed amount would fail for good once a fork raised its price.
    function run(
        address precompile,
        bytes memory input,
        uint256 length
    ) internal view returns (bytes memory output) {
        output = new bytes(length);
        bool succeeded;
        assembly ("memory-safe") {
            succeeded := staticcall(gas(), precompile, add(input, 32), mload(input), add(output, 32), length)
        }
        check(precompile, succeeded, length);
    }

    // Reverts unless the last call succeeded, with an answer of this length.
    function check(address precompile, bool succeeded, uint256 length) internal pure {
        if (!succeeded) revert PrecompileFailed(precompile);
        uint256 answered;
        assembly ("memory-safe") {
            answered := returndatasize()
        }
        // A call to an empty account succeeds too.
        if (answered != length) revert PrecompileMissing(precompile);
    }
}
