from datetime import UTC, date, datetime

import polars as pl
import pytest

import mediadiet as md


def times(*cells, **options):
    log = md.read_log(pl.DataFrame({"user": "a", "item": "x", "time": list(cells)}), **options)
    return log.table["time"].dt.convert_time_zone("UTC").dt.to_string("%F %T%.f").to_list()


SPELLINGS = [
    "2017-06-26T14:30:00",
    "2017-06-26 14:30",
    "2017-06-26T14:30:00.000Z",
    "2017-06-26T16:30:00+02:00",
    "2017-06-26 09:00:00 -0530",
    "2017-06-26 14:30:00 UTC",
    "2017/6/26 14:30:00",
    "2017年6月26日 14:30",
    "26/06/2017 14:30",
    "26.06.17, 14:30",
    "26 June 2017 2:30 pm",
    "26-Jun-17 14:30",
    "June 26th, 2017 at 2:30 PM",
    "Mon, 26 Jun 2017 14:30:00 GMT",
    "Mon Jun 26 14:30:00 +0000 2017",
    "26/Jun/2017:07:30:00 -0700",
    "20170626T143000Z",
    "20170626143000",
    "201706261430",
    "1498487400",
    " 1498487400.0 ",
    "1498487400000",
    "1498487400000000",
    "1498487400000000000",
]
MOMENT = "2017-06-26 14:30:00"


@pytest.mark.parametrize(
    "cell", [*SPELLINGS, "6/26/2017 2:30:00 PM", "42912.604166667", 1498487400, 1498487400e3]
)
def test_each_spelling(cell):
    assert times(cell) == [MOMENT]


def test_spellings_may_be_mixed_in_one_column():
    assert times(*SPELLINGS) == [MOMENT] * len(SPELLINGS)


@pytest.mark.parametrize(
    "cell", ["2017-06-26", "20170626", 20170626, "42912", "26 Jun 2017", date(2017, 6, 26)]
)
def test_a_date_alone_starts_with_the_local_day(cell):
    assert times(cell, timezone="Asia/Tokyo") == ["2017-06-25 15:00:00"]


def test_noon_midnight_and_fractions():
    cells = "Jan 2, 2020 12:05 AM", "Jan 2, 2020 12:05 PM", "2020-01-02 00:00:00,25", "1577923200.5"
    assert [time[11:] for time in times(*cells)] == ["00:05:00", "12:05:00", "00:00:00.250", "00:00:00.500"]


@pytest.mark.parametrize(("last", "first"), [("13/02/2020", "2020-02-01"), ("02/13/2020", "2020-01-02")])
def test_the_whole_column_decides_the_order(write, small_blocks, last, first):
    files = [
        write("user,item,time\n" + "a,x,01/02/2020\n" * 200),
        write(f"user,item,time\na,x,{last}", "2.csv"),
    ]
    summary = md.read_log(files).summary
    assert (summary["first"][:10], summary["last"][:10], summary["kept"]) == (first, "2020-02-13", 201)


def test_an_order_that_nothing_decides_is_asked_for():
    with pytest.raises(md.InputError, match="--time-format day-first"):
        times("01/02/2020", "03/04/2020")
    with pytest.raises(md.InputError, match="some dates have the day first"):
        times("13/02/2020", "02/13/2020")
    assert times("01/02/2020", time_format="month-first") == ["2020-01-02 00:00:00"]
    assert times("01/02/2020", time_format="%d/%m/%Y") == ["2020-02-01 00:00:00"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timezone": "Mars/Olympus"}, "--timezone"),
        ({"time_format": "DD/MM/YYYY"}, "--time-format must be"),
        ({"time_format": "%Q"}, "--time-format"),
        ({"time_format": "%H"}, "--time-format"),
        ({"time_format": "%d/%m/%Y"}, "unreadable time"),
    ],
)
def test_wrong_settings(options, message):
    with pytest.raises(md.InputError, match=message):
        times("2020-01-01", **options)


def test_clock_changes_lose_no_rows():
    cells = "2021-03-28 02:30:00", "2021-10-31 02:30:00", "2021-07-01T12:00:00Z"
    expected = ["2021-03-28 01:30:00", "2021-10-31 00:30:00", "2021-07-01 12:00:00"]
    assert times(*cells, timezone="Europe/Berlin") == expected


def test_typed_times_keep_their_zone():
    assert times(datetime(2020, 1, 1, 9), timezone="Asia/Tokyo") == ["2020-01-01 00:00:00"]
    assert times(datetime(2020, 1, 1, 9, tzinfo=UTC), timezone="Asia/Tokyo") == ["2020-01-01 09:00:00"]


@pytest.mark.parametrize(
    ("cell", "reason"),
    [("", "no time"), ("NaT", "no time")]
    + [
        (cell, "unreadable time")
        for cell in ("0", "16000", "2020-02-30", "0001-01-01", "2020-01-01 12", "soon")
    ],
)
def test_placeholders_and_damage_are_not_times(cell, reason):
    log = md.read_log(pl.DataFrame({"user": "a", "item": "x", "time": ["1600000000"] * 3 + [cell]}))
    assert log.dropped == {reason: 1}


def test_small_numbers_are_seconds_and_say_so():
    log = md.read_log(pl.DataFrame({"user": "a", "item": "x", "time": [0, 5, 40_000, 200_000_000] * 2 + [7]}))
    assert log.time[:4].tolist() == [0, 5 * 10**6, 4 * 10**10, 2 * 10**14]
    assert "read as seconds" in log.warnings[0]


def test_date_and_time_of_day_in_two_columns(write):
    log = md.read_log(write("user,item,date,time\na,x,26/06/2017,14:30\n"))
    assert log.summary["first"] == "2017-06-26T14:30:00+00:00"
