"""A video's size and codec name, from its sequence parameter set (H.264, section 7.3.2.1.1)."""

from dataclasses import dataclass

_SPS = 7
_PROFILES_WITH_CHROMA_FORMAT = {44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244}
_LONGEST_SPS = 1024


@dataclass(frozen=True)
class Format:
    # As WebCodecs names it.
    codec: str
    width: int
    height: int


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._value = int.from_bytes(data)
        self._left = 8 * len(data)

    def take(self, count: int) -> int:
        if count > self._left:
            raise ValueError("its parameter set is cut short")
        self._left -= count
        return (self._value >> self._left) & ((1 << count) - 1)

    def number(self) -> int:
        """An unsigned Exp-Golomb code."""
        zeros = 0
        while not self.take(1):
            zeros += 1
        return (1 << zeros) - 1 + self.take(zeros)

    def signed_number(self) -> int:
        code = self.number()
        return (code + 1) // 2 if code % 2 else -(code // 2)


def read_format(config: bytes) -> Format:
    """`config` is in Annex B form. Raises ValueError, with a clause that says why."""
    sps = next((unit for unit in config.split(b"\0\0\1")[1:] if unit and unit[0] & 0x1F == _SPS), None)
    if sps is None:
        raise ValueError("it has no parameter set")
    bits = _Bits(sps[1:_LONGEST_SPS].replace(b"\0\0\3", b"\0\0"))
    profile_and_level = bits.take(24)
    bits.number()
    chroma = _read_chroma_format(bits) if profile_and_level >> 16 in _PROFILES_WITH_CHROMA_FORMAT else 1
    _skip_frame_order(bits)
    columns, rows = bits.number() + 1, bits.number() + 1
    fields = 1 if bits.take(1) else 2
    bits.take(fields)
    left, right, top, bottom = (bits.number() for _ in range(4)) if bits.take(1) else (0, 0, 0, 0)
    width = 16 * columns - (left + right) * (2 if chroma in (1, 2) else 1)
    height = fields * (16 * rows - (top + bottom) * (2 if chroma == 1 else 1))
    if not (0 < width < 1 << 16 and 0 < height < 1 << 16):
        raise ValueError("its size is impossible")
    return Format(f"avc1.{profile_and_level:06x}", width, height)


def _read_chroma_format(bits: _Bits) -> int:
    chroma = bits.number()
    bits.take(1 if chroma == 3 else 0)
    bits.number()
    bits.number()
    bits.take(1)
    if bits.take(1):
        for index in range(12 if chroma == 3 else 8):
            if bits.take(1):
                _skip_scaling_list(bits, 16 if index < 6 else 64)
    return chroma


def _skip_scaling_list(bits: _Bits, length: int) -> None:
    scale = 8
    for _ in range(length):
        scale = (scale + bits.signed_number()) % 256
        if scale == 0:
            return


def _skip_frame_order(bits: _Bits) -> None:
    bits.number()
    order_type = bits.number()
    if order_type == 0:
        bits.number()
    elif order_type == 1:
        bits.take(1)
        bits.number()
        bits.number()
        for _ in range(bits.number()):
            bits.number()
    bits.number()
    bits.take(1)
