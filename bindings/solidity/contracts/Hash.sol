// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

/// @title Quorate's hash of short inputs
/// @notice No part of the API. It rests on SHA-512 (FIPS 180-4), for which the EVM has no precompile.
library Hash {
    uint256 private constant WORD = 0xffffffffffffffff;
    /// @dev Each word is stored times this, beside its own copy, so that a shift is a rotation. The bits above
    /// the 64th mean nothing in a sum, and are dropped on storing.
    uint256 private constant TWICE = 0x1_0000000000000001;
    /// @dev The initial `a, b, c, d` and `e, f, g, h`.
    uint256 private constant INITIAL_A =
        0x6a09e667f3bcc908_bb67ae8584caa73b_3c6ef372fe94f82b_a54ff53a5f1d36f1;
    uint256 private constant INITIAL_E =
        0x510e527fade682d1_9b05688c2b3e6c1f_1f83d9abfb41bd6b_5be0cd19137e2179;
    bytes private constant ROUND_CONSTANTS =
        hex"428a2f98d728ae227137449123ef65cdb5c0fbcfec4d3b2fe9b5dba58189dbbc"
        hex"3956c25bf348b53859f111f1b605d019923f82a4af194f9bab1c5ed5da6d8118"
        hex"d807aa98a303024212835b0145706fbe243185be4ee4b28c550c7dc3d5ffb4e2"
        hex"72be5d74f27b896f80deb1fe3b1696b19bdc06a725c71235c19bf174cf692694"
        hex"e49b69c19ef14ad2efbe4786384f25e30fc19dc68b8cd5b5240ca1cc77ac9c65"
        hex"2de92c6f592b02754a7484aa6ea6e4835cb0a9dcbd41fbd476f988da831153b5"
        hex"983e5152ee66dfaba831c66d2db43210b00327c898fb213fbf597fc7beef0ee4"
        hex"c6e00bf33da88fc2d5a79147930aa72506ca6351e003826f142929670a0e6e70"
        hex"27b70a8546d22ffc2e1b21385c26c9264d2c6dfc5ac42aed53380d139d95b3df"
        hex"650a73548baf63de766a0abb3c77b2a881c2c92e47edaee692722c851482353b"
        hex"a2bfe8a14cf10364a81a664bbc423001c24b8b70d0f89791c76c51a30654be30"
        hex"d192e819d6ef5218d69906245565a910f40e35855771202a106aa07032bbd1b8"
        hex"19a4c116b8d2d0c81e376c085141ab532748774cdf8eeb9934b0bcb5e19b48a8"
        hex"391c0cb3c5c95a634ed8aa4ae3418acb5b9cca4f7763e373682e6ff3d6b2b8a3"
        hex"748f82ee5defb2fc78a5636f43172f6084c87814a1f0ab728cc702081a6439ec"
        hex"90befffa23631e28a4506cebde82bde9bef9a3f7b2c67915c67178f2e372532b"
        hex"ca273eceea26619cd186b8c721c0c207eada7dd6cde0eb1ef57d4f7fee6ed178"
        hex"06f067aa72176fba0a637dc5a2c898a6113f9804bef90dae1b710b35131c471b"
        hex"28db77f523047d8432caab7b40c724933c9ebe0a15c9bebc431d67c49c100d4c"
        hex"4cc5d4becb3e42b6597f299cfc657e2a5fcb6fab3ad6faec6c44198c4a475817";

    // One field of a hash: its length, and then its bytes.
    function field(bytes memory data) internal pure returns (bytes memory) {
        return abi.encodePacked(uint64(data.length), data);
    }

    // The first half of SHA-512, of at most the 111 bytes that fit one block.
    function halfSha512(bytes memory data) internal pure returns (bytes32 digest) {
        // Each round shifts `a` on to `b`, `c` and `d`, and `e` on to `f`, `g` and `h`. So the state is the
        // last four entries of a history of pairs `a, e`, and nothing has to move.
        uint256[168] memory history;
        for (uint256 i = 0; i < 4; ++i) {
            history[2 * i] = ((INITIAL_A >> (64 * i)) & WORD) * TWICE;
            history[2 * i + 1] = ((INITIAL_E >> (64 * i)) & WORD) * TWICE;
        }
        _rounds(history, _schedule(data), ROUND_CONSTANTS);
        for (uint256 i = 0; i < 4; ++i) {
            digest |= bytes32(((history[160 + 2 * i] + history[2 * i]) & WORD) << (64 * i));
        }
    }

    function _schedule(bytes memory data) private pure returns (uint256[80] memory words) {
        bytes memory padded = abi.encodePacked(
            data,
            hex"80",
            new bytes(111 - data.length),
            uint128(8 * data.length)
        );
        assembly ("memory-safe") {
            for {
                let t := 0
            } lt(t, 16) {
                t := add(t, 1)
            } {
                mstore(add(words, shl(5, t)), mul(and(mload(add(padded, shl(3, add(t, 1)))), WORD), TWICE))
            }
            for {
                let w := words
            } lt(w, add(words, 2048)) {
                w := add(w, 32)
            } {
                let x := mload(add(w, 32))
                let sum := xor(xor(shr(1, x), shr(8, x)), shr(71, x))
                x := mload(add(w, 448))
                sum := add(sum, xor(xor(shr(19, x), shr(61, x)), shr(70, x)))
                mstore(add(w, 512), mul(and(add(sum, add(mload(w), mload(add(w, 288)))), WORD), TWICE))
            }
        }
    }

    function _rounds(
        uint256[168] memory history,
        uint256[80] memory words,
        bytes memory constants
    ) private pure {
        assembly ("memory-safe") {
            for {
                let t := 0
            } lt(t, 80) {
                t := add(t, 1)
            } {
                // From here, a word each: d, h, c, g, b, f, a, e.
                let state := add(history, shl(6, t))
                let t1 := add(mload(add(words, shl(5, t))), mload(add(constants, shl(3, add(t, 1)))))
                let x := mload(add(state, 224))
                let y := mload(add(state, 96))
                t1 := add(t1, xor(xor(shr(14, x), shr(18, x)), shr(41, x)))
                t1 := add(add(t1, mload(add(state, 32))), xor(y, and(x, xor(y, mload(add(state, 160))))))
                mstore(add(state, 288), mul(and(add(t1, mload(state)), WORD), TWICE))

                x := mload(add(state, 192))
                y := mload(add(state, 128))
                t1 := add(t1, xor(xor(shr(28, x), shr(34, x)), shr(39, x)))
                t1 := add(t1, or(and(x, y), and(mload(add(state, 64)), or(x, y))))
                mstore(add(state, 256), mul(and(t1, WORD), TWICE))
            }
        }
    }
}
