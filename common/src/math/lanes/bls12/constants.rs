//! The numbers of BLS12-381, as eight limbs of 52 bits with the least first. `R` is `2^416`.

pub type Limbs = [u64; 8];

/// The curve's parameter is `z = -Z`.
pub const Z: u64 = 0xd201_0000_0001_0000;

pub const P: Limbs = [
    0xeffffffffaaab,
    0xfeb153ffffb9f,
    0x6b0f6241eabff,
    0x12bf6730d2a0f,
    0x764774b84f385,
    0x1ba7b6434bacd,
    0x1ea397fe69a4b,
    0x1a011,
];
/// `-1/p mod 2^52`.
pub const MINUS_INVERSE: u64 = 0x3fffcfffcfffd;
/// `R/p`, rounded down.
pub const RECIPROCAL: u64 = 0x9d835d2f3;
/// Row `i` is `2^(52(i - 7)) mod p`. They add up to less than `3.51p`.
pub const FOLDS: [Limbs; 7] = [
    [
        0x980b8d05306fe,
        0xdf6bcad588b49,
        0x8bda1008b566c,
        0x496a7b8706d11,
        0xd49eb4fa32046,
        0x4e5f5d1328fd9,
        0xf6c3db4460a40,
        0x1ab6,
    ],
    [
        0x1e154a323ce88,
        0xd61b2cc0c1cbf,
        0x932cac668dbfc,
        0x8e53d0ac8c838,
        0x65eb99aaea739,
        0x8eaff4f1222a1,
        0x5825fb3142701,
        0x12311,
    ],
    [
        0x6943cdf9a2659,
        0x7c3c74aaf22e9,
        0x9048df1e16e1c,
        0x83e1e4dadac49,
        0xfd41fff5915dd,
        0x71e8b255b3c49,
        0xb794823a43631,
        0xd2aa,
    ],
    [
        0xe3ab5ec367b1a,
        0x7c3892beb8538,
        0xf7dcb064e43e0,
        0x97151e93d48f0,
        0xc1a5e870900dc,
        0x4aa4512784dfb,
        0x4f91407fd7be8,
        0x1646a,
    ],
    [
        0xd3e1080085afc,
        0x7888869fbc7a3,
        0xebf4b49b83077,
        0x5f1a16fcfbcef,
        0x5bbade978d8d8,
        0x27a3a63d14d97,
        0xa794aa1b82d11,
        0xe718,
    ],
    [
        0x121b460e631b7,
        0x835ef255e8f2f,
        0x49d7621ca5f48,
        0x496dd31acc2eb,
        0xa5cb88ded3e82,
        0x9b6e94a51782f,
        0xc5ca9a937da06,
        0xeeab,
    ],
    [
        0x4be07d2027cb,
        0xd7786e39002d4,
        0xf51047083c4dd,
        0x96079a7670223,
        0x4ca513044b79,
        0x6615d3780ea11,
        0xf9a5623d6a279,
        0x6803,
    ],
];

/// `R mod p`, which stands for one.
pub const ONE: Limbs = [
    0x6480ea8e9b9af,
    0x65766c8fe444f,
    0x8b540fea96f7d,
    0x3b2ee82efd422,
    0xa6723e5f0ade5,
    0xff6eb6fdd4230,
    0xe06ef23c24a25,
    0x14c8e,
];
/// `2^448 mod p`. `blst` holds `x·2^384`, so a product with this gives `x·R`.
pub const FROM_BLST: Limbs = [
    0x7fde37dba9366,
    0x4e27525bc342b,
    0x1f5b1e9778489,
    0xb872b2b91b9dc,
    0xb206f497dfcaf,
    0x4137cc89a9b0b,
    0xd9d20d7e39959,
    0x411c,
];
/// `2^384 mod p`, for the way back.
pub const TO_BLST: Limbs = [
    0x900000002fffd,
    0xbc40c0002760,
    0x3c758baebf400,
    0x57455f4898575,
    0xd77ce58537052,
    0x71a97a256ec6,
    0xec3fa80e4935c,
    0x15f65,
];
/// `ω·R mod p`, for the cube root of one with `(ωx, y) = -z²·(x, y)` on G1.
pub const OMEGA: Limbs = [
    0xd75aaff33455f,
    0xd095356b7cbb6,
    0x953a2f6fa079f,
    0x1080cf0a3d697,
    0x3f7de3465fe7c,
    0x1f71fd6896ec,
    0xd9dd9cc172747,
    0x7d91,
];
