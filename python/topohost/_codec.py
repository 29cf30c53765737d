"""The two encodings of the batch protocol."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from topohost._values import plain


class Codec(Protocol):
    name: str
    decode: Callable[[bytes], Any]

    def encoder(self) -> Callable[[Any], bytes]:
        """Return a function that encodes one value, for use by one thread."""

    def wrap(self, head: dict[str, Any], key: str, items: Sequence[bytes]) -> bytes:
        """Encode `head` with one more key, for a list of items that are already encoded."""

    def exact_encoder(self) -> Callable[[Any], bytes] | None:
        """Return an encoder that refuses what would be decoded as another type, if there is one."""

    def join(self, first: bytes, second: bytes, more: tuple[Any, ...] = ()) -> bytes:
        """Encode a list of two items that are already encoded, and a few more. For one thread."""

    def sequence(self, items: Sequence[bytes]) -> bytes:
        """Encode a list of items that are already encoded."""


def check_keys(value: Any) -> None:
    """Refuse the keys that the json module would silently turn into text."""
    if isinstance(value, dict):
        for key in value:
            if not isinstance(key, str):
                raise TypeError(
                    f"JSON cannot carry the map key {key!r}; install msgpack, or make it text"
                )
        value = value.values()
    for item in value:
        if isinstance(item, (dict, list, tuple)):
            check_keys(item)


def plain_for_json(value: Any) -> Any:
    check_keys([stand_in := plain(value)])
    return stand_in


class Msgpack:
    name = "msgpack"

    def __init__(self) -> None:
        import msgpack

        self._new_packer = msgpack.Packer
        self._unpack = msgpack.unpackb
        self.decode: Callable[[bytes], Any] = lambda data: self._unpack(data, strict_map_key=False)
        self._heads: dict[tuple[Any, ...], bytes] = {}
        self._encode = self.encoder()

    def encoder(self) -> Callable[[Any], bytes]:
        encode: Callable[[Any], bytes] = self._new_packer(default=plain).pack
        return encode

    def wrap(self, head: dict[str, Any], key: str, items: Sequence[bytes]) -> bytes:
        start = self._heads.get(name := (key, *head.values()))
        if start is None:
            # The empty list at the end gives way to the header of a list with a 32-bit length.
            start = self._heads[name] = self.encoder()({**head, key: []})[:-1] + b"\xdd"
        return b"".join((start, len(items).to_bytes(4, "big"), *items))

    def exact_encoder(self) -> Callable[[Any], bytes] | None:
        encode: Callable[[Any], bytes] = self._new_packer(strict_types=True).pack
        return encode

    def join(self, first: bytes, second: bytes, more: tuple[Any, ...] = ()) -> bytes:
        if not more:
            return b"\x92" + first + second
        return b"%c%b%b%b" % (0x92 + len(more), first, second, self._encode(more)[1:])

    def sequence(self, items: Sequence[bytes]) -> bytes:
        return b"".join((b"\xdd", len(items).to_bytes(4, "big"), *items))


class Json:
    name = "json"

    def __init__(self) -> None:
        self.decode: Callable[[bytes], Any] = json.loads
        self._encode = self.encoder()

    def encoder(self) -> Callable[[Any], bytes]:
        # json.dumps builds this encoder anew for each value, which doubles the cost of a tuple.
        pieces = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
            None, plain_for_json, json.encoder.encode_basestring, None, ":", ",", False, False, True
        )
        join = "".join

        def encode(value: Any) -> bytes:
            text = join(pieces(value, 0))
            if '":' in text and isinstance(value, (tuple, list, dict)):  # It may have a dict.
                check_keys(value)
            return text.encode()

        return encode

    def wrap(self, head: dict[str, Any], key: str, items: Sequence[bytes]) -> bytes:
        start = json.dumps(head)[:-1] + "," if head else "{"
        return b'%s"%s":[%s]}' % (start.encode(), key.encode(), b",".join(items))

    def exact_encoder(self) -> Callable[[Any], bytes] | None:
        return None

    def join(self, first: bytes, second: bytes, more: tuple[Any, ...] = ()) -> bytes:
        return b"[%b,%b%b" % (first, second, b"," + self._encode(more)[1:] if more else b"]")

    def sequence(self, items: Sequence[bytes]) -> bytes:
        return b"[%b]" % b",".join(items)


def choose(offered: Sequence[str]) -> Codec:
    """Return the fastest of the offered codecs that this interpreter has."""
    if "msgpack" in offered:
        try:
            return Msgpack()
        except ImportError:
            if "json" not in offered:
                raise
    return Json()
