// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.24;

import {Points} from "quorate-solidity/contracts/Points.sol";
import {Quorate} from "quorate-solidity/contracts/Quorate.sol";

// solhint-disable use-natspec
/// @title Lets a test call each function of the library
contract Harness {
    function verify(bytes calldata key, bytes calldata message, bytes calldata signature) external view {
        Quorate.verify(key, message, signature);
    }

    function verifyUncompressed(
        bytes calldata key,
        bytes calldata message,
        bytes calldata signature
    ) external view {
        Quorate.verifyUncompressed(key, message, signature);
    }

    function verifyCoin(
        bytes calldata key,
        bytes calldata label,
        uint64 number,
        bytes calldata proof
    ) external view {
        Quorate.verifyCoin(key, label, number, proof);
    }

    function verifyCoinUncompressed(
        bytes memory key,
        bytes memory label,
        uint64 number,
        bytes memory proof
    ) external view {
        Quorate.verifyCoinUncompressed(key, label, number, proof);
    }

    function coin(
        bytes memory key,
        bytes memory label,
        uint64 number,
        bytes memory proof
    ) external view returns (bytes32) {
        return Quorate.coin(key, label, number, proof);
    }

    function uncompress(bytes calldata point) external view returns (bytes memory) {
        return point.length == 48 ? Points.uncompressG1(point) : Points.uncompressG2(point);
    }

    function pick(bytes32 value, uint64 choices) external pure returns (uint64) {
        return Quorate.pick(value, choices);
    }
}
