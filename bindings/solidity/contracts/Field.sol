// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Precompile} from "./Precompile.sol";

/// @notice A number below the modulus of BLS12-381. Its ABI encoding is also that of EIP-2537.
struct Fp {
    uint256 high;
    uint256 low;
}

/// @title The base field of BLS12-381
/// @notice No part of the API. The EVM can raise such numbers to a power, and cannot multiply two of them.
library Field {
    uint256 private constant P_HIGH = 0x1a0111ea397fe69a4b1ba7b6434bacd7;
    uint256 private constant P_LOW = 0x64774b84f38512bf6730d2a0f6b0f6241eabfffeb153ffffb9feffffffffaaab;
    /// @dev `(p + 1) / 4`.
    uint256 private constant ROOT_HIGH = 0x0680447a8e5ff9a692c6e9ed90d2eb35;
    uint256 private constant ROOT_LOW = 0xd91dd2e13ce144afd9cc34a83dac3d8907aaffffac54ffffee7fbfffffffeaab;

    // The 48 big-endian bytes at `offset`, which the caller knows to exist. They may not be reduced.
    function read(bytes memory data, uint256 offset) internal pure returns (Fp memory x) {
        assembly ("memory-safe") {
            let start := add(add(data, 32), offset)
            mstore(x, shr(128, mload(start)))
            mstore(add(x, 32), mload(add(start, 16)))
        }
    }

    // Reduces a number of 64 bytes.
    function reduce(bytes32 high, bytes32 low) internal view returns (Fp memory) {
        return _power(Fp(uint256(high), uint256(low)), 64, 0, 1);
    }

    function isReduced(Fp memory x) internal pure returns (bool) {
        return x.high < P_HIGH || (x.high == P_HIGH && x.low < P_LOW);
    }

    function isZero(Fp memory x) internal pure returns (bool) {
        return x.high == 0 && x.low == 0;
    }

    // Whether `x` is the greater of `x` and `-x`. A compressed point records this of its `y`.
    function isUpper(Fp memory x) internal pure returns (bool) {
        return _less(negate(x), x);
    }

    function equals(Fp memory x, Fp memory y) internal pure returns (bool) {
        return x.high == y.high && x.low == y.low;
    }

    function add(Fp memory x, Fp memory y) internal pure returns (Fp memory sum) {
        sum = _plus(x, y);
        if (!isReduced(sum)) sum = _minus(sum, Fp(P_HIGH, P_LOW));
    }

    function sub(Fp memory x, Fp memory y) internal pure returns (Fp memory) {
        return _minus(_less(x, y) ? _plus(x, Fp(P_HIGH, P_LOW)) : x, y);
    }

    function negate(Fp memory x) internal pure returns (Fp memory) {
        return isZero(x) ? x : _minus(Fp(P_HIGH, P_LOW), x);
    }

    function halve(Fp memory x) internal pure returns (Fp memory) {
        if (x.low & 1 == 1) x = _plus(x, Fp(P_HIGH, P_LOW));
        return Fp(x.high >> 1, (x.high << 255) | (x.low >> 1));
    }

    function square(Fp memory x) internal view returns (Fp memory) {
        return _power(x, 48, 0, 2);
    }

    function cube(Fp memory x) internal view returns (Fp memory) {
        return _power(x, 48, 0, 3);
    }

    // A square root of `x` if `isSquare`, and otherwise of `-x`.
    function sqrt(Fp memory x) internal view returns (Fp memory root, bool isSquare) {
        root = _power(x, 48, ROOT_HIGH, ROOT_LOW);
        isSquare = equals(square(root), x);
    }

    // Raises the last `length` bytes of `x` to the power whose words are `high` and `low`. The price grows
    // with the operands' lengths, so they go without padding.
    function _power(
        Fp memory x,
        uint256 length,
        uint256 high,
        uint256 low
    ) private view returns (Fp memory y) {
        uint256 exponentLength = high == 0 ? 32 : 48;
        bool succeeded;
        assembly ("memory-safe") {
            // The input is written from its end, so that each field overwrites the padding of the next.
            let input := mload(0x40)
            let at := add(add(input, 96), add(length, exponentLength))
            mstore(add(at, 16), P_LOW)
            mstore(sub(at, 16), P_HIGH)
            mstore(sub(at, 32), low)
            mstore(sub(at, 64), high)
            at := sub(at, exponentLength)
            mstore(sub(at, 32), mload(add(x, 32)))
            mstore(sub(at, 64), mload(x))
            mstore(add(input, 64), 48)
            mstore(add(input, 32), exponentLength)
            mstore(input, length)
            succeeded := staticcall(gas(), 0x05, input, add(144, add(length, exponentLength)), add(y, 16), 48)
        }
        Precompile.check(Precompile.MODEXP, succeeded, 48);
    }

    function _less(Fp memory x, Fp memory y) private pure returns (bool) {
        return x.high < y.high || (x.high == y.high && x.low < y.low);
    }

    function _plus(Fp memory x, Fp memory y) private pure returns (Fp memory sum) {
        unchecked {
            sum.low = x.low + y.low;
            sum.high = x.high + y.high + (sum.low < x.low ? 1 : 0);
        }
    }

    function _minus(Fp memory x, Fp memory y) private pure returns (Fp memory difference) {
        unchecked {
            difference.low = x.low - y.low;
            difference.high = x.high - y.high - (x.low < y.low ? 1 : 0);
        }
    }
}
