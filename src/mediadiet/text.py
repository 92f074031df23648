"""Numbers and users' labels as they appear in sentences."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\ufffe\uffff]")


def printable(text: str, keep: str = "") -> str:
    """`text` with its control characters spelled out, so a label cannot steer a terminal or break XML."""
    if text.isprintable():
        return text
    return _CONTROL.sub(lambda found: found[0] if found[0] in keep else _spelled(ord(found[0])), text)


def _spelled(code: int) -> str:
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def counted(number: float, noun: str, plural: str | None = None) -> str:
    """A number with its noun: `1 outlet`, `2,000 outlets`."""
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def shortened(name: str, letters: int) -> str:
    """A name of at most so many letters, cut between words where it has any.

    >>> shortened("The Daily Example", 11), shortened("News", 11)
    ('The Daily…', 'News')
    """
    return (
        name if len(name) <= letters else name[:letters].rsplit(" ", 1)[0].rstrip(",:")[: letters - 1] + "…"
    )


def percent_of(share: float) -> str:
    """A share of a whole, which reads as none or all only if it is.

    >>> [percent_of(share) for share in (0, 10 / 2400, 0.25, 0.999, 1)]
    ['0%', 'under 1%', '25%', 'over 99%', '100%']
    """
    return "under 1%" if 0 < share <= 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:z.0%}"


def p_text(p: float) -> str:
    """A p-value as a paper would print it."""
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"
