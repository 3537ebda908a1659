// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Hash} from "./Hash.sol";
import {Points} from "./Points.sol";
import {Precompile} from "./Precompile.sol";

/// @title Verifies a Quorate committee's BLS signatures and coins, with the precompiles of EIP-2537
/// @notice Every check reverts unless it holds. A key is what `quorate pubkey --format eip2537` prints.
library Quorate {
    uint256 private constant G1_LENGTH = 128;
    uint256 private constant G2_LENGTH = 256;

    bytes private constant G1_TAG = "BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";
    bytes private constant G2_TAG = "BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_";
    bytes private constant COIN_TAG = "QUORATE-COIN-V01-CS01-with-BLS12381G1_XMD:SHA-256_SSWU_RO_";

    /// @dev The negated generators.
    bytes private constant MINUS_G1 =
        hex"0000000000000000000000000000000017f1d3a73197d7942695638c4fa9ac0f"
        hex"c3688c4f9774b905a14e3a3f171bac586c55e83ff97a1aeffb3af00adb22c6bb"
        hex"00000000000000000000000000000000114d1d6855d545a8aa7d76c8cf2e21f2"
        hex"67816aef1db507c96655b9d5caac42364e6f38ba0ecb751bad54dcd6b939c2ca";
    bytes private constant MINUS_G2 =
        hex"00000000000000000000000000000000024aa2b2f08f0a91260805272dc51051"
        hex"c6e47ad4fa403b02b4510b647ae3d1770bac0326a805bbefd48056c8c121bdb8"
        hex"0000000000000000000000000000000013e02b6052719f607dacd3a088274f65"
        hex"596bd0d09920b61ab5da61bbdc7f5049334cf11213945d57e5ac7d055d042b7e"
        hex"000000000000000000000000000000000d1b3cc2c7027888be51d9ef691d77bc"
        hex"b679afda66c73f17f9ee3837a55024f78c71363275a75d75d86bab79f74782aa"
        hex"0000000000000000000000000000000013fa4d4a0ad8b1ce186ed5061789213d"
        hex"993923066dddaf1040bc3ff59f825c78df74f2d75467e25e0f55f8a00fa030ed";

    /// @notice The key has a wrong length for this use, or is the identity.
    error InvalidKey();

    /// @notice This is not the key's signature of this message, or its proof of this toss.
    error VerificationFailed();

    /// @notice There is nothing to pick from.
    error NoChoices();

    /// @notice Checks a signature. The key's length tells the two suites apart.
    /// @param key 256 bytes for a signature in G1, or 128 for one in G2.
    /// @param message The bytes that were signed.
    /// @param signature As the committee gives it: 48 bytes in G1, or 96 in G2.
    function verify(bytes memory key, bytes memory message, bytes memory signature) internal view {
        if (key.length == G2_LENGTH) verifyUncompressed(key, message, Points.uncompressG1(signature));
        else if (key.length == G1_LENGTH) verifyUncompressed(key, message, Points.uncompressG2(signature));
        else revert InvalidKey();
    }

    /// @notice As `verify`, for less gas.
    /// @param key As for `verify`.
    /// @param message The bytes that were signed.
    /// @param signature In the encoding of EIP-2537: 128 bytes in G1, or 256 in G2.
    function verifyUncompressed(
        bytes memory key,
        bytes memory message,
        bytes memory signature
    ) internal view {
        if (key.length != G1_LENGTH) return _verifyInG1(key, message, signature, G1_TAG);
        _requireKey(key, G1_LENGTH);
        if (signature.length != G2_LENGTH) revert Points.InvalidPoint();
        _requirePairs(bytes.concat(MINUS_G1, signature, key, Points.hashToG2(message, G2_TAG)));
    }

    /// @notice Checks a coin's proof. A toss has only one, so its hash is as unpredictable as the coin.
    /// @param key The coin's key, of 256 bytes.
    /// @param label The toss's label.
    /// @param number The toss's number.
    /// @param proof As the committee gives it: 48 bytes.
    function verifyCoin(
        bytes memory key,
        bytes memory label,
        uint64 number,
        bytes memory proof
    ) internal view {
        verifyCoinUncompressed(key, label, number, Points.uncompressG1(proof));
    }

    /// @notice As `verifyCoin`, for less gas.
    /// @param key The coin's key, of 256 bytes.
    /// @param label The toss's label.
    /// @param number The toss's number.
    /// @param proof In the encoding of EIP-2537: 128 bytes.
    function verifyCoinUncompressed(
        bytes memory key,
        bytes memory label,
        uint64 number,
        bytes memory proof
    ) internal view {
        _verifyInG1(key, abi.encodePacked(number, label), proof, COIN_TAG);
    }

    /// @notice Checks a coin's proof as `verifyCoin` does, and computes the coin.
    /// @param key The coin's key, of 256 bytes.
    /// @param label The toss's label.
    /// @param number The toss's number.
    /// @param proof As the committee gives it: 48 bytes.
    /// @return The 32 bytes that the members got.
    function coin(
        bytes memory key,
        bytes memory label,
        uint64 number,
        bytes memory proof
    ) internal view returns (bytes32) {
        verifyCoin(key, label, number, proof);
        return Hash.halfSha512(bytes.concat(Hash.field("quorate/1/bls coin"), Hash.field(proof)));
    }

    /// @notice Picks a number as the members do, each exactly as likely.
    /// @param value A coin.
    /// @param choices At least 1.
    /// @return One of 0 to `choices - 1`.
    function pick(bytes32 value, uint64 choices) internal pure returns (uint64) {
        if (choices == 0) revert NoChoices();
        // A draw from the last, incomplete run of `choices` numbers would favour small results.
        uint256 bound = (uint256(2 ** 64) / choices) * choices;
        bytes32 seed = _hash("quorate/1/coin pick", value, choices);
        uint64 index = 0;
        uint64 draw;
        do draw = uint64(bytes8(_hash("quorate/1/stream", seed, index++))); while (draw >= bound);
        return draw % choices;
    }

    function _hash(bytes memory domain, bytes32 value, uint64 number) private pure returns (bytes32) {
        return
            Hash.halfSha512(
                bytes.concat(
                    Hash.field(domain),
                    Hash.field(bytes.concat(value)),
                    Hash.field(abi.encodePacked(number))
                )
            );
    }

    function _verifyInG1(
        bytes memory key,
        bytes memory message,
        bytes memory signature,
        bytes memory tag
    ) private view {
        _requireKey(key, G2_LENGTH);
        if (signature.length != G1_LENGTH) revert Points.InvalidPoint();
        _requirePairs(bytes.concat(signature, MINUS_G2, Points.hashToG1(message, tag), key));
    }

    /// @dev The precompile takes zeros for the identity, under which the identity would sign every message.
    function _requireKey(bytes memory key, uint256 length) private pure {
        if (key.length != length || keccak256(key) == keccak256(new bytes(length))) revert InvalidKey();
    }

    /// @dev The precompile refuses any point that is not canonical, or not in its subgroup.
    function _requirePairs(bytes memory pairs) private view {
        if (uint256(bytes32(Precompile.run(Precompile.PAIRING_CHECK, pairs, 32))) != 1)
            revert VerificationFailed();
    }
}
