"""The options that describe a file's format."""

from typing import NamedTuple, Self


class ReadOptions(NamedTuple):
    decimal: str | None = None
    na_values: tuple[str, ...] = ()
    """Trimmed and in lower case."""
    encoding: str | None = None
    sheet: str | None = None
    multiline: bool = False

    @classmethod
    def from_arguments(
        cls,
        decimal: str | None,
        thousands: str | None,
        na_values: list[str] | None,
        encoding: str | None,
        sheet: str | None,
        multiline: bool,
    ) -> Self:
        if thousands not in (None, ".", ",", " ", "'"):
            raise ValueError("--thousands must be a point, a comma, a space or an apostrophe")
        if thousands and thousands == decimal:
            raise ValueError("--decimal and --thousands must differ")
        try:
            "text".encode(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"--encoding {encoding!r} is not a known encoding") from None
        decimal = decimal or {".": ",", ",": "."}.get(thousands or "")
        markers = tuple(value.strip().lower() for value in na_values or ())
        return cls(decimal, markers, encoding, sheet, multiline)
