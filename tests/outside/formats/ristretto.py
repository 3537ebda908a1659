"""ristretto255 (RFC 9496), with points passed as their encodings."""

from collections.abc import Iterable

from .wire import h, require

ORDER = 2**252 + 27742317777372353535851937790883648493
G = bytes.fromhex("e2f2ae0a6abc4e71a884a961c500515f58e30b6aa582dd8db6a65945e08d2d76")
P = 2**255 - 19
D = -121665 * pow(121666, -1, P) % P
SQRT_M1 = pow(2, (P - 1) // 4, P)

Extended = tuple[int, int, int, int]


def _odd(x: int) -> bool:
    return x % P % 2 == 1


def _abs(x: int) -> int:
    return (-x if _odd(x) else x) % P


def _sqrt_ratio(u: int, v: int) -> tuple[bool, int]:
    root = u * v**3 * pow(u * v**7, (P - 5) // 8, P)
    check = v * root * root % P
    if check in (-u % P, -u * SQRT_M1 % P):
        root *= SQRT_M1
    return check in (u % P, -u % P), _abs(root)


def _decode(point: bytes) -> Extended:
    s = int.from_bytes(point, "little")
    u1, u2 = 1 - s * s, 1 + s * s
    v = -D * u1 * u1 - u2 * u2
    square, inverse = _sqrt_ratio(1, v * u2 * u2 % P)
    x, y = _abs(2 * s * inverse * u2), u1 * inverse * inverse * u2 * v % P
    require(0 < s < P and not _odd(s) and square and not _odd(x * y) and y != 0, "point")
    return x, y, 1, x * y % P


def _encode(point: Extended) -> bytes:
    x, y, z, t = point
    u1, u2 = (z + y) * (z - y), x * y
    inverse = _sqrt_ratio(1, u1 * u2 * u2 % P)[1]
    z_inverse, scale = inverse * inverse * u1 * u2 * t, inverse * u2
    if _odd(t * z_inverse):
        x, y, scale = y * SQRT_M1, x * SQRT_M1, inverse * u1 * _sqrt_ratio(1, -1 - D)[1]
    return _abs(scale * (z + y if _odd(x * z_inverse) else z - y)).to_bytes(32, "little")


def _add(p: Extended, q: Extended) -> Extended:
    a, b = (p[1] - p[0]) * (q[1] - q[0]), (p[1] + p[0]) * (q[1] + q[0])
    c, d = 2 * D * p[3] * q[3] % P, 2 * p[2] * q[2]
    return (b - a) * (d - c) % P, (d + c) * (b + a) % P, (d - c) * (d + c) % P, (b - a) * (b + a) % P


def _elligator(half: bytes) -> Extended:
    t = int.from_bytes(half, "little") % 2**255
    r = SQRT_M1 * t * t % P
    v = (-1 - r * D) * (r + D) % P
    square, s = _sqrt_ratio((r + 1) * (1 - D * D) % P, v)
    s, c = (s, -1) if square else (-_abs(s * t), r)
    # The RFC's square root of -d-1 is the odd one.
    w1 = (c * (r - 1) * (D - 1) ** 2 - v) * -_sqrt_ratio(-D - 1, 1)[1]
    w0, w2, w3 = 2 * s * v, 1 - s * s, 1 + s * s
    return w0 * w3 % P, w2 * w1 % P, w1 * w3 % P, w0 * w2 % P


def hp(domain: str, *fields: bytes | int) -> bytes:
    digest = h(domain, *fields)
    return _encode(_add(_elligator(digest[:32]), _elligator(digest[32:])))


def total(terms: Iterable[tuple[int, bytes]]) -> bytes:
    """The sum of each factor times its point."""
    decoded, result = [(factor % ORDER, _decode(point)) for factor, point in terms], (0, 1, 1, 0)
    for bit in reversed(range(ORDER.bit_length())):
        result = _add(result, result)
        for factor, point in decoded:
            if factor >> bit & 1:
                result = _add(result, point)
    return _encode(result)


def times(factor: int, point: bytes) -> bytes:
    return total([(factor, point)])


def scalar(data: bytes) -> int:
    value = int.from_bytes(data, "little")
    require(value < ORDER, "scalar")
    return value
