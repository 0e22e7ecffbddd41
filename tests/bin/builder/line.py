"""One line of a description, and numbers as bytes in the file's order."""
import re
import shlex
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

NANOSECONDS = {"s": 10**9, "ms": 10**6, "us": 10**3}


class Mistake(Exception):
    """A description that cannot be built."""


def number(text: str) -> int:
    time = re.fullmatch(r"([\d.]+)(s|ms|us)", text)
    return int(Decimal(time[1]) * NANOSECONDS[time[2]]) if time else int(text, 0)


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def padded(data: bytes, unit: int = 8) -> bytes:
    return data + bytes(-len(data) % unit)


def c_string(text: str) -> bytes:
    return padded(encode(text) + b"\0")


@dataclass
class Packer:
    order: Literal["little", "big"] = "little"

    def sized(self, size: int, *values: int) -> bytes:
        return b"".join((value % 256**size).to_bytes(size, self.order) for value in values)

    def u16(self, *values: int) -> bytes:
        return self.sized(2, *values)

    def u32(self, *values: int) -> bytes:
        return self.sized(4, *values)

    def u64(self, *values: int) -> bytes:
        return self.sized(8, *values)

    def bit_fields(self, value: int, widths: list[int]) -> bytes:
        """C bit fields, given as little-endian. Big-endian compilers fill from the top."""
        if self.order == "little":
            return self.u64(value)
        result, used = 0, 0
        for width in widths:
            result |= (value >> used) % 2**width << (64 - used - width)
            used += width
        return self.u64(result)

    def string(self, text: str) -> bytes:
        """As features store it."""
        body = padded(encode(text) + b"\0", 64)
        return self.u32(len(body)) + body

    def record(self, kind: int, body: bytes, misc: int = 0) -> bytes:
        if len(body) + 8 > 0xffff:
            raise Mistake("the record is too long")
        return self.u32(kind) + self.u16(misc, len(body) + 8) + body


class Line:
    """Remembers which keys were asked for, so that a mistyped one is noticed."""

    def __init__(self, text: str) -> None:
        self.verb, *self.words = shlex.split(text, comments=True) or [""]
        self.values = dict(word.partition("=")[::2] for word in self.words)
        self.defaults: dict[str, str] = {}
        self.unused = set(self.values)

    def has(self, key: str) -> bool:
        self.unused.discard(key)
        return key in self.values or key in self.defaults

    def text(self, key: str, default: str = "") -> str:
        return (self.defaults | self.values)[key] if self.has(key) else default

    def number(self, key: str, default: int = 0) -> int:
        return number(self.text(key, str(default)))

    def items(self, key: str, default: str = "") -> list[str]:
        return [item for item in self.text(key, default).split(",") if item]

    def numbers(self, key: str, default: str = "") -> list[int]:
        return [number(item) for item in self.items(key, default)]

    def blob(self, key: str) -> bytes:
        return bytes.fromhex(self.text(key))

    def operands(self, count: int | None = None) -> list[str]:
        """The first words, or all, taken by position."""
        self.unused -= {word.partition("=")[0] for word in self.words[:count]}
        return self.words[:count]
