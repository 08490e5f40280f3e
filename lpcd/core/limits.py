"""Refusing at once the input that a method could not finish."""

from lpcd.core.errors import InputError


def refuse_above(size: int, limit: int, unit: str, method: str, instead: str = "joint") -> None:
    """Raise an ``InputError`` that names a method that copes, if ``size`` is past the method's ``limit``."""
    if size > limit:
        raise InputError(
            f"{method} takes at most {limit:,} {unit}, and this input has {size:,}. Use {instead} instead."
        )
