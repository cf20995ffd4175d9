"""Every other field comes out as it went in, or the run is refused before any tagging."""

import datetime as dt
import json
import math
import tracemalloc
import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from spacy_c2f import C2FError, annotate
from spacy_c2f.data.documents import Documents
from spacy_c2f.data.parquet import from_json
from spacy_c2f.data.parquet.reading import BATCH_BYTES, ParquetRows

NANOS = 1_600_000_000_123_456_789
FAR = [dt.datetime(9999, 12, 31, 23, 59, 59, 999_999), dt.datetime(1500, 6, 1), None]
NS, US = pa.timestamp("ns"), pa.timestamp("us")
# A column, and its first value as JSON.
COLUMNS = {
    "unsigned": (pa.array([2**64 - 1, None], pa.uint64()), 2**64 - 1),
    "nan": (pa.array([math.nan, -0.0]), None),
    "half": (pa.array([1.5, None], pa.float32()).cast(pa.float16()), 1.5),
    "tiny": (pa.array([Decimal("1E-10"), None]), "0.0000000001"),
    "long": (pa.array([Decimal("9" * 50 + ".10"), None]), "9" * 50 + ".10"),
    "bytes": (pa.array([b"\xff\0", None], pa.binary(2)), "/wA="),
    "uuid": (pa.array([uuid.UUID(int=1).bytes, None], pa.uuid()), str(uuid.UUID(int=1))),
    "day": (pa.array([dt.date(1, 1, 1), None]), "0001-01-01"),
    "stamp": (pa.array([-1, None], NS), "1969-12-31T23:59:59.999999999"),
    "round": (pa.array([0, None], NS), "1970-01-01T00:00:00"),
    "zoned": (
        pa.array([NANOS, None], pa.timestamp("ns", "Asia/Kolkata")),
        "2020-09-13T17:56:40.123456789+05:30",
    ),
    "clock": (pa.array([1, None], pa.time64("ns")), "00:00:00.000000001"),
    "wait": (pa.array([10**9 + 1, None], pa.duration("ns")), "0:00:01.000000001"),
    "map": (
        pa.array([[(1, 5), (1, None)], None], pa.map_(pa.int8(), pa.time64("ns"))),
        [[1, "00:00:00.000000005"], [1, None]],
    ),
    "nested": (
        pa.array([[{"at": 7}, None], []], pa.large_list(pa.struct({"at": pa.time64("ns")}))),
        [{"at": "00:00:00.000000007"}, None],
    ),
    "category": (pa.array([b"a", None]).dictionary_encode(), "YQ=="),
    "categories": (pa.array([["a"], ["b"]], pa.list_(pa.dictionary("int32", "string"))), ["a"]),
    "vector": (pa.array([[1, 2], [3, 4]], pa.list_(pa.int8(), 2)), [1, 2]),
    "floats": (pa.array([[0.5, math.nan, None], None]), [0.5, None, None]),
    "nothing": (pa.nulls(2), None),
}


@pytest.fixture
def tag(ruled, tmp_path, monkeypatch):
    """Tags a file in the test's folder, and returns the output's path."""
    monkeypatch.chdir(tmp_path)
    ruled.to_disk("ruler")

    def run(source, suffix):
        annotate("ruler", source, f"out.{suffix}")
        return Path(f"out.{suffix}")

    return run


def parquet(column, **options):
    table = pa.table({"text": ["Aldan Air"] * len(column), "x": column})
    pq.write_table(table, "in.parquet", **options)
    return "in.parquet"


def int96(column):
    return parquet(column, use_deprecated_int96_timestamps=True, store_schema=False)


def jsonl(*values):
    lines = [f'{{"text": "a", "x": {value}}}\n' for value in values]
    Path("in.jsonl").write_text("".join(lines), encoding="utf-8")
    return "in.jsonl"


def json_column(path):
    return [json.loads(line)["x"] for line in path.read_text(encoding="utf-8").splitlines()]


def assert_refused(source, suffix, message):
    with pytest.raises(C2FError, match=message):
        annotate("never-loaded", source, f"out.{suffix}")
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("name", COLUMNS)
def test_each_parquet_type_keeps_its_value(tag, name):
    column, expected = COLUMNS[name]
    source = parquet(column, row_group_size=1)
    before, after = (pq.ParquetFile(path) for path in (source, tag(source, "parquet")))
    assert after.schema_arrow.field("x") == before.schema_arrow.field("x")
    for group in range(2):
        one, other = (file.read_row_group(group)["x"] for file in (before, after))
        assert one.equals(other) or (name in ("nan", "floats") and str(one) == str(other))
    assert json_column(tag(source, "jsonl"))[0] == expected


@pytest.mark.parametrize(
    ("column", "cause"),
    [
        (pa.array([1.0, -math.inf]), "infinite"),
        (pa.array([0, 3_000_000], pa.date32()), "out of range"),
        (pa.array([0, 2**62], US), ""),
        (pa.array([0, 86_400_000], pa.time32("ms")), "range"),
        (pa.array([b"a", b"\xff"]).view(pa.string()), "utf-8"),
        (pa.StructArray.from_arrays([[1, 2]] * 2, "aa", mask=pa.array([True, False])), "fields"),
    ],
)
def test_what_json_cannot_hold_is_refused_and_parquet_keeps_it(tag, column, cause):
    assert_refused(parquet(column), "jsonl", f"row 2 has a value in 'x'.*{cause}.*Write .parquet")
    assert pq.ParquetFile(tag("in.parquet", "parquet")).read()["x"].chunk(0).equals(column)


def test_columns_that_share_a_name_are_not_merged(tag):
    pq.write_table(pa.table([["a"], [1], [2]], ["text", "x", "x"]), "in.parquet")
    assert_refused("in.parquet", "jsonl", "several columns 'x'")
    written = pq.ParquetFile(tag("in.parquet", "parquet")).read()
    assert [column.to_pylist() for column in written.columns] == [["a"], [1], [2], [[]]]
    pq.write_table(pa.table([["a"], ["b"]], ["text", "text"]), "in.parquet")
    with pytest.raises(C2FError, match="several columns 'text'"):
        tag("in.parquet", "parquet")


def test_a_column_with_the_name_of_ours_is_refused(tag):
    pq.write_table(pa.table({"text": ["a"], "entities": [1]}), "in.parquet")
    for suffix in ("jsonl", "parquet"):
        assert_refused("in.parquet", suffix, "already has a field 'entities'")


def test_a_text_that_is_not_utf8_spoils_only_its_row(tag):
    texts = pa.array([b"caf\xe9", b"Aldan Air"]).view(pa.string())
    pq.write_table(pa.table({"text": texts}), "in.parquet")
    written = pq.read_table(tag("in.parquet", "parquet"))
    assert written["text"].chunk(0).equals(texts)
    assert written["entities"].is_null().to_pylist() == [True, False]


def test_metadata_and_the_order_of_categories_stay(tag):
    kind = pa.dictionary(pa.int8(), pa.string(), ordered=True)
    size = pa.field("size", kind, nullable=False, metadata={"unit": "cup"})
    schema = pa.schema([("text", pa.string()), size], {"source": "wire"})
    groups = [[f"{letter}{number}" for number in range(100)] for letter in "ab"]
    with pq.ParquetWriter("in.parquet", schema) as writer:
        for names in groups:
            indices = pa.array(range(99, -1, -1), pa.int8())
            sizes = pa.DictionaryArray.from_arrays(indices, names, ordered=True)
            writer.write_table(pa.table([names, sizes], schema=schema))
        writer.add_key_value_metadata({"rows": "200"})
    written = pq.read_table(tag("in.parquet", "parquet"))
    assert written.schema.metadata == {b"source": b"wire", b"rows": b"200"}
    assert written.schema.field("size").equals(size, check_metadata=True)
    assert [chunk.dictionary.to_pylist() for chunk in written["size"].chunks] == groups
    assert written["size"].to_pylist() == groups[0][::-1] + groups[1][::-1]


@pytest.mark.parametrize(
    ("column", "unit", "expected"),
    [
        (pa.array(FAR, US), "us", "9999-12-31T23:59:59.999999"),
        (pa.array([NANOS], NS), "ns", "2020-09-13T12:26:40.123456789"),
        (pa.array([[{"a": 1, "at": FAR[1]}], None]), "us", [{"a": 1, "at": "1500-06-01T00:00:00"}]),
        (pa.array([[(1, FAR[1])]], pa.map_(pa.int8(), US)), "us", [[1, "1500-06-01T00:00:00"]]),
        (pa.array([[(FAR[1], 1)]], pa.map_(US, pa.int8())), "us", [["1500-06-01T00:00:00", 1]]),
    ],
)
def test_int96_times_stay_exact_and_stay_int96(tag, column, unit, expected):
    written = pq.ParquetFile(tag(int96(column), "parquet"), coerce_int96_timestamp_unit=unit)
    assert written.read()["x"].to_pylist() == column.to_pylist()
    assert "INT96" in [stored.physical_type for stored in written.schema]
    assert json_column(tag("in.parquet", "jsonl"))[0] == expected


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_int96_times_that_fit_no_unit_are_refused(tag, suffix):
    column = pa.StructArray.from_arrays([pa.array(FAR), pa.array([0, 0, 1], NS)], ["far", "fine"])
    assert_refused(int96(column), suffix, r"row 1 of 'x\.far'.*row 3 of 'x\.fine'.*Export")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1", "0.10000000000000001", "1.10", "1E5", "null"], [1, 0.1, 1.1, 100_000, None]),
        (["5e-324", "-Infinity", "1e23", "2"], [5e-324, -math.inf, 1e23, 2]),
        (["1", str(2**63 - 1), "2"], [1, 2**63 - 1, 2]),
        (['"007"', '""', '"a\\r\\n\\u0000"', "null"], ["007", "", "a\r\n\0", None]),
        (["[]", "[null, [true]]", "null"], [[], [None, [True]], None]),
        (['{"a": 1}', '{"": "b"}'], [{"a": 1, "": None}, {"a": None, "": "b"}]),
    ],
)
def test_json_values_reach_parquet(tag, values, expected):
    assert pq.read_table(tag(jsonl(*values), "parquet"))["x"].to_pylist() == expected


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("0.5", "1e400", "into inf"),
        ("0.5", "1e-400", "into 0.0"),
        ("0.5", "1e99999999999999999999", "into inf"),
        ("0.5", "12345678901234567.89", "64-bit float"),
        ("[]", '[{"y": 0.1234567890123456789012}]', r"'x\.y'"),
        ("1", str(2**63), "64-bit integer"),
        (str(2**53 + 1), "0.5", "too large for a float"),
        ("0.5", str(2**53 + 1), "too large for a float"),
        ("0.5", "true", "a boolean"),
        ("null", "[0.5, true]", "a boolean"),
        ("1", '1, "x": true', "a boolean"),
        ('["a"]', '"ab"', "a string"),
        ('{"a": 1}', '[["a", 1]]', "a list"),
        ('"a"', '"\\ud83d"', "half of a character"),
        ("null", '{"\\ud83d": 1}', "half of a character"),
        ("null", json.dumps(dict.fromkeys(range(from_json.MAX_FIELDS))), "10,000 columns"),
    ],
    ids=lambda value: value[:24],
)
def test_what_parquet_would_change_is_refused_and_json_keeps_it(tag, first, second, cause):
    assert_refused(jsonl(first, second), "parquet", f"in.jsonl, line 2 .*{cause}.*write .jsonl")
    assert f'"x": {second}, "entities"' in tag("in.jsonl", "jsonl").read_text(encoding="utf-8")


def test_nesting_too_deep_to_read_back_from_parquet_is_refused(tag):
    assert_refused(jsonl("[" * 95 + "]" * 95), "parquet", "does not fit Parquet.*Write .jsonl")


def test_a_key_with_two_values_is_listed_with_its_line(tag):
    assert pq.read_table(tag(jsonl("1", '1, "x": 2'), "parquet"))["x"].to_pylist() == [1]
    listed = json.loads(Path("out.parquet.rejected.jsonl").read_text(encoding="utf-8"))
    assert listed["line"] == '{"text": "a", "x": 1, "x": 2}'


@pytest.mark.parametrize(
    "scans",
    [
        lambda: [bytes([number]) * 2**20 for number in range(40)],
        lambda: [b"x" * 2**17] * 400,
        lambda: [b""] * 5000 + [bytes([number]) * 2**17 for number in range(250)],
    ],
    ids=["wide", "repeated", "wide at the end"],
)
def test_parquet_is_read_and_written_in_batches_of_few_bytes(tag, monkeypatch, scans):
    source, sizes, write = parquet(scans()), [], pq.ParquetWriter.write_table
    assert max(batch.nbytes for batch in ParquetRows(Path(source)).batches()) <= BATCH_BYTES
    monkeypatch.setattr(
        pq.ParquetWriter,
        "write_table",
        lambda w, table: sizes.append(table.nbytes) or write(w, table),
    )
    assert pq.read_table(tag(source, "parquet"))["x"].to_pylist() == scans()
    assert max(sizes) <= 5 * BATCH_BYTES


def test_a_large_dictionary_does_not_cut_the_output_into_small_row_groups(tag):
    column = pa.array([f"{number:01000}" for number in range(1000)]).dictionary_encode()
    assert pq.ParquetFile(tag(parquet(column), "parquet")).num_row_groups == 1


@pytest.mark.parametrize(
    "values",
    [
        lambda: [f'"{"x" * 2**17}"'] * 100,
        lambda: [json.dumps(dict.fromkeys(range(1000), 1)), *["null"] * 2000],
    ],
    ids=["long", "sparse"],
)
def test_json_becomes_batches_of_few_bytes(tag, values):
    documents = Documents(Path(jsonl(*values())))
    schema = from_json.infer_schema(documents.path, documents.read())
    batches = list(from_json.as_batches(documents.read(), schema))
    assert sum(map(len, batches)) == len(values())
    assert max(batch.nbytes for batch in batches) < 1.1 * BATCH_BYTES


def test_long_lines_are_not_held_to_tell_the_format(tag):
    documents = Documents(Path(jsonl(*[f'"{"x" * 2**16}"'] * 200)))
    tracemalloc.start()
    count = sum(1 for _ in documents.read())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 200 and peak < 20 * 2**16
