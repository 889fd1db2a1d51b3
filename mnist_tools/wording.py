"""Phrases that messages share."""


def counted(count: int, noun: str) -> str:
    """Such as "1 image" and "1,200 classes"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")
