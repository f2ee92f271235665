"""Seeds derive from names, not positions, so adding or reordering work changes no other fit."""

import zlib


def derive_seed(purpose: str, *coordinates: int) -> int:
    """Return a seed. Neither the method nor the data set's name enters it.

    So methods are compared on the same draws, and renaming a file changes no score.
    """
    return zlib.crc32(repr((purpose, *map(int, coordinates))).encode())
