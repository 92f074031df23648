"""From cells to ids, numbers and durations."""

import polars as pl

from mediadiet.errors import InputError

# What programs write for a missing number or time. As ids, these are names like any other.
MISSING = ["", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>", "\\n", "-", ".", "?"]
EXACT_FLOATS: dict[object, int] = {pl.Float32: 2**24, pl.Float64: 2**53}  # Larger whole numbers are rounded.
SHEET_EPOCH = "1899-12-31"  # A spreadsheet keeps a length of time as a moment after this day.

_WITH_POINT = r"^[+-]?(\d+|[1-9]\d{0,2}(,\d{3})+)?(\.\d*)?([eE][+-]?\d+)?$"
_WITH_COMMA = r"^[+-]?(\d+|[1-9]\d{0,2}(\.\d{3})+)?(,\d*)?([eE][+-]?\d+)?$"
_CLOCK = r"^(?:(?<days>\d+) days?,? )?(?:(?<h>\d+):)?(?<m>\d+):(?<s>[0-5]\d(?:[.,]\d+)?)$"


def as_text(cells: pl.Series) -> pl.Series:
    """Cells of any type as text. A whole float loses its `.0`, since pandas makes floats of integer ids."""
    if cells.dtype.is_float():
        whole = cells.cast(pl.Int64, strict=False)
        exact = (whole == cells).fill_null(False)
        return whole.cast(pl.String).zip_with(exact, cells.fill_nan(None).cast(pl.String))
    if cells.dtype == pl.List(pl.String):
        return cells.list.join("|")
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Duration):
        return pl.Series(cells.name, [None if c is None else str(c) for c in cells.to_list()], pl.String)
    return cells.cast(pl.String)


def as_ids(cells: pl.Series, place: str) -> pl.Series:
    """Cells as ids, refusing numbers that have lost digits and would merge different ids."""
    limit = EXACT_FLOATS.get(cells.dtype.base_type())
    if limit and (cells.fill_nan(None).abs() > limit).any():
        raise InputError(f"The ids in {place} are floats too large to be exact. Load that column as text.")
    return as_text(cells)


def tidy(ids: pl.Series) -> pl.Series:
    """Text without outer spaces, and with one spelling of each accented letter."""
    return ids.str.strip_chars().str.normalize("NFC")


def check_ids(ids: pl.Series, name: str) -> None:
    """Refuse long ids that a spreadsheet has rounded."""
    rounded = ids.filter(ids.str.contains(r"^\d[.,]\d+[eE]\+\d\d$"))
    if len(rounded):
        raise InputError(
            f"{name} has ids such as {rounded[0]}: a spreadsheet rounded them, which merges different ids. "
            "Export the data again with that column as text."
        )


def blank(cells: pl.Series) -> pl.Series:
    """Which cells hold nothing but spaces."""
    if cells.dtype != pl.String:
        return (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_null()
    # Stripping is slow, and needless where every cell starts with a visible ASCII character.
    if (cells < "!").any() or (cells > "\x7f").any():
        return (cells.str.strip_chars() == "").fill_null(True)
    return cells.is_null()


def missing(cells: pl.Series) -> pl.Series:
    """Which cells say that a number or time is unknown."""
    if cells.dtype != pl.String:
        return blank(cells)
    return cells.str.strip_chars().str.to_lowercase().is_in(MISSING).fill_null(True)


def parse_numbers(cells: pl.Series, place: str, separator: str = ",", *, whole: bool = False) -> pl.Series:
    """Finite floats, null where a cell holds none. The cells together decide the decimal mark.

    `separator` is that of their file, and `whole` says that fractions are not expected.
    """
    if not (cells.dtype.is_numeric() or cells.dtype == pl.Boolean):
        cells = as_text(cells)
    numbers = cells.cast(pl.Float64, strict=False)
    if cells.dtype == pl.String and (
        numbers.null_count() > cells.null_count()
        or (separator == ";" and cells.str.contains(".", literal=True).any())
    ):
        text = cells.str.normalize("NFKC").str.strip_chars().str.replace("−", "-", literal=True)
        text = text.str.replace_all(r"(\d)[ '’](\d{3})", "${1}${2}")
        comma = _has_decimal_comma(text, place, separator, whole)
        bare = text.str.replace_all("." if comma else ",", "", literal=True).str.replace(",", ".")
        fits = text.str.contains(_WITH_COMMA if comma else _WITH_POINT).fill_null(False)
        numbers = bare.set(~fits, None).cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _has_decimal_comma(text: pl.Series, place: str, separator: str, whole: bool) -> bool:
    point, comma = text.str.contains(_WITH_POINT), text.str.contains(_WITH_COMMA)
    for_point, for_comma = (point & ~comma).sum(), (comma & ~point).sum()
    if for_point != for_comma:
        return for_comma > for_point
    unclear = text.filter(point & comma & text.str.contains("[.,]"))
    if unclear.is_empty() or separator == ",":
        return False
    if whole and (text.str.contains(r"^\d+$").any() or not unclear.str.ends_with("000").all()):
        return "." in unclear[0]
    if separator != ";" and "." in unclear[0]:
        return False
    raise InputError(
        f"In {place}, {unclear[0]!r} could hold a decimal mark or a thousands separator. "
        "Save the file with commas between fields, decimal points, and no thousands separators."
    )


def parse_durations(cells: pl.Series, place: str, separator: str, unit: float) -> pl.Series:
    """Seconds from numbers of `unit` seconds, or from `h:mm:ss` and `m:ss`; null where unreadable."""
    if cells.dtype in (pl.Duration, pl.Time):
        seconds = cells.cast(pl.Duration("us")).dt.total_microseconds() / 1e6
    else:
        seconds = parse_numbers(cells, place, separator) * unit
    if seconds.null_count() > cells.null_count():
        text = as_text(cells).str.strip_chars()
        parts = text.str.extract_groups(_CLOCK).struct.unnest()
        days, h, m, s = (part.str.replace(",", ".").cast(pl.Float64, strict=False) for part in parts)
        seconds = seconds.fill_null(((days.fill_null(0) * 24 + h.fill_null(0)) * 60 + m) * 60 + s)
        moment = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="ms", strict=False)
        since = (moment - pl.Series([SHEET_EPOCH]).str.to_datetime(time_unit="ms")).dt.total_milliseconds()
        seconds = seconds.fill_null((since / 1000).set((moment.dt.year() > 1900).fill_null(False), None))
    return seconds.set((seconds < 0).fill_null(False), None)
