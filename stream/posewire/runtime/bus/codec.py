"""Messages as msgpack, with a version, and with arrays as their own bytes."""

import struct
from functools import cache
from typing import Any

import msgspec
import numpy as np

_VERSION = b"\x01"
_DTYPES = (np.dtype("<f8"), np.dtype("<f4"), np.dtype("u1"))


def _from_array(array: np.ndarray | np.generic) -> Any:
    if isinstance(array, np.generic):  # a field of plain type, filled by NumPy's arithmetic
        return array.item()
    return (
        struct.pack(f"<BB{array.ndim}I", _DTYPES.index(array.dtype), array.ndim, *array.shape)
        + array.tobytes()
    )


def _to_array(_: type, packed: bytes) -> np.ndarray:
    try:
        shape = struct.unpack_from(f"<{packed[1]}I", packed, 2)
        # A copy is aligned and writable, like the arrays that the kernels were compiled for.
        return (
            np.frombuffer(packed, _DTYPES[packed[0]], offset=2 + 4 * len(shape))
            .reshape(shape)
            .copy()
        )
    except (struct.error, LookupError) as error:
        raise ValueError("not an array") from error


_ENCODER = msgspec.msgpack.Encoder(enc_hook=_from_array)


@cache
def _decoder(kind: Any) -> msgspec.msgpack.Decoder:
    return msgspec.msgpack.Decoder(kind, dec_hook=_to_array)


def encode(message: Any) -> bytes:
    return _VERSION + _ENCODER.encode(message)


def decode(packed: bytes, kind: Any) -> Any:
    """Raises ValueError if the bytes are not a `kind` of this version."""
    if packed[:1] != _VERSION:
        raise ValueError("unknown version")
    try:
        return _decoder(kind).decode(memoryview(packed)[1:])
    except (msgspec.DecodeError, RecursionError) as error:
        raise ValueError(str(error)) from None
