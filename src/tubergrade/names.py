"""Class names as people type them."""

import unicodedata


def tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())


def fold(name: str) -> str:
    """What `Rot`, ` rot ` and `ROT` have in common."""
    return tidy(name).casefold()
