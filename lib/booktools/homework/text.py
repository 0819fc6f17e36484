"""Text on its way from and to other people's programs."""

import codecs
import json


def decode(data: bytes) -> str:
    """Read Unicode in any of its encodings, or else what older Windows programs write."""
    if data.startswith(codecs.BOM_UTF8):
        return data.decode("utf-8-sig")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        return data.decode("cp1252")


def as_text(value: str) -> str:
    """Keep a spreadsheet from running a field as a formula, by the apostrophe that it knows."""
    return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
