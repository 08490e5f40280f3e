"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that lpcd cannot use. The message says what is wrong, where, and what to do."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Build the error for a name that is not among the known ones, with the nearest as a hint."""
    choices = sorted(known)
    hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(str(name), choices, n=1))
    listing = f"Choose from: {', '.join(choices)}." if choices else "There are none."
    return InputError(f"Unknown {kind} {name!r}.{hint} {listing}")
