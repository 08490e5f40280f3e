"""Keeping ids as text in the CSV files that lpcd writes, where a spreadsheet would run =1+1 as a formula."""

import re
from collections.abc import Sequence

# Apostrophes that are already there get one more, so that the escape can always be undone.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_OWN_HEADERS = (["node", "community", "confidence"], ["source", "target", "score"])


def escape(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def escape_all(texts: list[str]) -> list[str]:
    """Escape each text, after one quick search that usually shows that none needs it."""
    return list(map(escape, texts)) if re.search(f"\0{_FORMULA.pattern}", "\0".join(["", *texts])) else texts


def unescape(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def is_own_header(names: Sequence[str]) -> bool:
    """Tell whether a table starts with the columns of one that lpcd writes. Only those are unescaped."""
    partitions = len(names) > 1 and names[0] == "node" and all(name.startswith("community_") for name in names[1:])
    return partitions or list(names[:3]) in _OWN_HEADERS
