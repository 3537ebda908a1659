// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Field, Fp} from "./Field.sol";
import {Precompile} from "./Precompile.sol";

/// @title Points of BLS12-381, from compressed bytes and from messages
/// @notice No part of the API, but for its error. Each result is in the encoding of EIP-2537.
library Points {
    using Field for Fp;

    /// @notice A signature or a proof is not the one compressed encoding of a point of its curve.
    error InvalidPoint();

    // Solves `y² = x³ + 4`. The pairing checks the subgroup.
    function uncompressG1(bytes memory compressed) internal view returns (bytes memory) {
        (Fp memory x, bool isUpper) = _opening(compressed, 48);
        (Fp memory y, bool isSquare) = x.cube().add(Fp(0, 4)).sqrt();
        if (!isSquare) revert InvalidPoint();
        return abi.encode(x, y.isUpper() == isUpper ? y : y.negate());
    }

    // Solves `y² = x³ + 4 + 4i`, where `x = x0 + x1·i`. The pairing checks the subgroup.
    function uncompressG2(bytes memory compressed) internal view returns (bytes memory) {
        (Fp memory x1, bool isUpper) = _opening(compressed, 96);
        Fp memory x0 = Field.read(compressed, 48);
        if (!x0.isReduced()) revert InvalidPoint();
        (Fp memory a, Fp memory b) = _complexCube(x0, x1);
        (Fp memory y0, Fp memory y1) = _complexSqrt(a.add(Fp(0, 4)), b.add(Fp(0, 4)));
        if ((y1.isZero() ? y0 : y1).isUpper() != isUpper) (y0, y1) = (y0.negate(), y1.negate());
        return abi.encode(x0, x1, y0, y1);
    }

    // `hash_to_curve` of RFC 9380, in the suite `BLS12381G1_XMD:SHA-256_SSWU_RO_`.
    // The precompile clears the cofactor of each half, which gives the same sum as clearing it once.
    function hashToG1(bytes memory message, bytes memory tag) internal view returns (bytes memory) {
        Fp[] memory u = _hashToField(message, tag, 2);
        bytes memory first = Precompile.run(Precompile.MAP_TO_G1, abi.encode(u[0]), 128);
        bytes memory second = Precompile.run(Precompile.MAP_TO_G1, abi.encode(u[1]), 128);
        return Precompile.run(Precompile.G1_ADD, bytes.concat(first, second), 128);
    }

    // The same in the suite `BLS12381G2_XMD:SHA-256_SSWU_RO_`.
    function hashToG2(bytes memory message, bytes memory tag) internal view returns (bytes memory) {
        Fp[] memory u = _hashToField(message, tag, 4);
        bytes memory first = Precompile.run(Precompile.MAP_TO_G2, abi.encode(u[0], u[1]), 256);
        bytes memory second = Precompile.run(Precompile.MAP_TO_G2, abi.encode(u[2], u[3]), 256);
        return Precompile.run(Precompile.G2_ADD, bytes.concat(first, second), 256);
    }

    // RFC 9380, sections 5.2 and 5.3.1: each number is two blocks of `expand_message_xmd`.
    function _hashToField(
        bytes memory message,
        bytes memory tag,
        uint8 count
    ) private view returns (Fp[] memory u) {
        bytes32 seed = sha256(
            abi.encodePacked(
                uint256(0),
                uint256(0),
                message,
                uint16(count) * 64,
                uint8(0),
                tag,
                uint8(tag.length)
            )
        );
        bytes memory input = abi.encodePacked(uint256(0), uint8(0), tag, uint8(tag.length));
        bytes32 low = 0;
        u = new Fp[](count);
        for (uint256 i = 0; i < count; ++i) {
            bytes32 high = _nextBlock(input, seed ^ low);
            low = _nextBlock(input, seed ^ high);
            u[i] = Field.reduce(high, low);
        }
    }

    // Puts `chained` at the start of `input`, counts up the byte after it, and hashes it in place.
    function _nextBlock(bytes memory input, bytes32 chained) private view returns (bytes32 digest) {
        bool succeeded;
        assembly ("memory-safe") {
            mstore(add(input, 32), chained)
            mstore8(add(input, 64), add(byte(0, mload(add(input, 64))), 1))
            succeeded := staticcall(gas(), 0x02, add(input, 32), mload(input), 0, 32)
            digest := mload(0)
        }
        Precompile.check(Precompile.SHA256, succeeded, 32);
    }

    // The first number, and its three flags: compressed, identity, and which `y`.
    function _opening(
        bytes memory compressed,
        uint256 length
    ) private pure returns (Fp memory x, bool isUpper) {
        if (compressed.length != length || compressed[0] & 0xc0 != 0x80) revert InvalidPoint();
        x = Field.read(compressed, 0);
        x.high &= (1 << 125) - 1;
        if (!x.isReduced()) revert InvalidPoint();
        isUpper = compressed[0] & 0x20 != 0;
    }

    // `(x0 + x1·i)³ = (x0³ - 3·x0·x1²) + (3·x0²·x1 - x1³)·i`. The mixed terms come from the cubes of
    // `x0 ± x1`, whose mean is `x0³ + 3·x0·x1²`, and half of whose difference is `3·x0²·x1 + x1³`.
    function _complexCube(Fp memory x0, Fp memory x1) private view returns (Fp memory a, Fp memory b) {
        (Fp memory plus, Fp memory minus) = (x0.add(x1).cube(), x0.sub(x1).cube());
        (a, b) = (x0.cube(), x1.cube());
        a = a.add(a).sub(plus.add(minus).halve());
        b = plus.sub(minus).halve().sub(b.add(b));
    }

    // If `(y0 + y1·i)² = a + b·i`, then `n = y0² + y1²` is a root of `a² + b²`, and so `y0² = (n + a) / 2`
    // and `y1² = (n - a) / 2`. With the other root for `n`, the two come out negated and swapped.
    function _complexSqrt(Fp memory a, Fp memory b) private view returns (Fp memory y0, Fp memory y1) {
        (Fp memory n, bool isSquare) = a.square().add(b.square()).sqrt();
        if (!isSquare) revert InvalidPoint();
        bool isSecondSquare;
        (y0, isSquare) = n.add(a).halve().sqrt();
        (y1, isSecondSquare) = n.sub(a).halve().sqrt();
        if (!isSquare || !isSecondSquare) (y0, y1, n) = (y1, y0, n.negate());
        // `2·y0·y1 = b` settles their relative sign.
        if (!y0.add(y1).square().equals(n.add(b))) y1 = y1.negate();
    }
}
