"""The rows of a Parquet file as JSON values, for which some types must become text."""

import base64
import datetime
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from itertools import chain
from typing import Any

import pyarrow as pa

from ...errors import C2FError
from ..wording import quote
from .reading import ParquetRows

_REMEDY = "Write .parquet, which keeps the columns as they are."


def iter_json_rows(rows: ParquetRows) -> Iterator[dict[str, Any]]:
    """Raises at the first value that JSON cannot hold."""
    names = rows.schema().names
    if repeated := _repeated(names):
        raise C2FError(f"{rows.path} has several columns {quote(repeated[0])}. {_REMEDY}")
    values = chain.from_iterable(zip(*batch.columns, strict=True) for batch in rows.batches())
    for number, row in enumerate(values, 1):
        fields = {}
        for name, value in zip(names, row, strict=True):
            try:
                fields[name] = _from_arrow(value)
            except (ValueError, OverflowError, LookupError) as error:
                raise C2FError(
                    f"{rows.path}, row {number} has a value in {quote(name)} that cannot be "
                    f"written as JSON ({error}). {_REMEDY}"
                ) from None
        yield fields


def _repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def _from_arrow(value: pa.Scalar) -> Any:
    match value if value.is_valid else None:
        case pa.MapScalar():
            keys, items = (map(_from_arrow, side) for side in value.values.flatten())
            return list(zip(keys, items, strict=True))
        case pa.ListScalar() if pa.types.is_floating(value.type.value_type):
            # Embeddings are long, and this is several times faster.
            return list(map(_from_python, value.as_py()))
        case pa.ListScalar():
            return list(map(_from_arrow, value.values))
        case pa.StructScalar():
            if repeated := _repeated(field.name for field in value.type):
                raise ValueError(f"it has several fields {quote(repeated[0])}")
            return {name: _from_arrow(item) for name, item in value.items()}
        case pa.DictionaryScalar() | pa.ExtensionScalar() if not _has_python_type(value):
            return _from_arrow(value.value)
        case pa.TimestampScalar() | pa.Time32Scalar() | pa.Time64Scalar() | pa.DurationScalar():
            return _time_text(value)
    return _from_python(value.as_py())


def _has_python_type(value: pa.Scalar) -> bool:
    return isinstance(value.type, pa.UuidType | pa.Bool8Type)


def _time_text(value: pa.Scalar) -> str:
    """The time as text, with its nanoseconds, which Python's types would drop."""
    # Without this check, a time of day of 24:00 would become 00:00.
    pa.repeat(value, 1).validate(full=True)
    nanoseconds = 0
    if value.type.unit == "ns":
        microseconds, nanoseconds = divmod(value.value, 1000)
        value = pa.scalar(microseconds, _in_microseconds(value.type))
    time = value.as_py()
    if not nanoseconds:
        return _from_python(time)
    if isinstance(time, datetime.timedelta):
        return f"{time}{'' if time.microseconds else '.000000'}{nanoseconds:03}"
    seconds, _, rest = time.isoformat(timespec="microseconds").partition(".")
    return f"{seconds}.{rest[:6]}{nanoseconds:03}{rest[6:]}"


def _in_microseconds(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_timestamp(kind):
        return pa.timestamp("us", kind.tz)
    return pa.duration("us") if pa.types.is_duration(kind) else pa.time64("us")


def _from_python(value: Any) -> Any:
    match value:
        case float():
            if math.isinf(value):
                raise ValueError("it is infinite")
            return None if math.isnan(value) else value
        case None | str() | int():
            return value
        case bytes():
            return base64.b64encode(value).decode()
        case datetime.date() | datetime.time():
            return value.isoformat()
        case Decimal():
            return f"{value:f}"
    return str(value)
