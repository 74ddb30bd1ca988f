"""Scores a Spark DataFrame through `mapInArrow`. Every executor needs `threatsift` and `pyarrow` installed.

>>> from threatsift import spark
>>> scored = spark.score_urls(session.read.parquet("requests"), "url")
>>> scored.where("threatsift.verdict = 'phishing'").write.parquet("phishing")
"""

import io
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json
from pyspark import TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_type
from pyspark.sql.types import StringType, StructField, StructType

from . import _scoring

URL_RESULT = pa.struct(
    [
        ("url", pa.string()),
        ("host", pa.string()),
        ("site", pa.string()),
        ("phishing", pa.float64()),
        ("verdict", pa.string()),
        ("reasons", pa.list_(pa.string())),
        ("ad", pa.float64()),
        ("topic", pa.string()),
    ]
)
TEXT_RESULT = pa.struct(
    [("security", pa.float64()), ("relevant", pa.bool_()), ("note", pa.string()), ("passage", pa.string())]
)


def score_urls(
    frame: DataFrame, column: str = "url", output: str = "threatsift", **options: Any
) -> DataFrame:
    """Adds the struct `output`, which is null where `column` is. `options` are those of `threatsift.score_urls`."""
    return _score(frame, column, output, URL_RESULT, _scoring.url_scorer, options)


def score_texts(
    frame: DataFrame, column: str = "text", output: str = "threatsift", **options: Any
) -> DataFrame:
    """Adds the struct `output`, which is null where `column` is. `options` are those of `threatsift.score_texts`."""
    return _score(frame, column, output, TEXT_RESULT, _scoring.text_scorer, options)


def _score(
    frame: DataFrame,
    column: str,
    output: str,
    result: Any,
    scorer: Callable[..., Any],
    options: dict[str, Any],
) -> DataFrame:
    names = [name.lower() for name in frame.columns]
    if column.lower() not in names or output.lower() in names:
        raise ValueError(
            f"the frame needs the column {column!r}, and must not have {output!r}: {frame.columns}"
        )
    place = names.index(column.lower())
    if not isinstance(frame.schema[place].dataType, StringType):
        raise TypeError(f"the column {column!r} must hold strings")

    def score_partition(batches: Iterable[Any]) -> Iterator[Any]:
        # Spark reuses its Python workers, and a worker keeps its open models.
        score = scorer(**{"threads": TaskContext.get().cpus(), **options})
        for batch in batches:
            inputs = batch.column(place)
            lines = b"".join(json.lines() for json in score(_strings(inputs.drop_null())))
            yield batch.append_column("result", _with_nulls(_parse(lines, result), inputs.is_valid()))

    # By position, since `mapInArrow` cannot look up a name that has a dot or stands twice.
    plain = frame.toDF(*(f"column_{number}" for number in range(len(names))))
    schema = StructType([*plain.schema, StructField("result", from_arrow_type(result))])
    return plain.mapInArrow(score_partition, schema).toDF(*frame.columns, output)


def _strings(column: Any) -> list[str]:
    """Spark lets any bytes into a string, and logs have them."""
    return [value.decode(errors="replace") for value in column.cast(pa.large_binary()).to_numpy(False)]


def _parse(lines: bytes, result: Any) -> Any:
    if not lines:
        return pa.array([], result)
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines))
    parsing = pyarrow.json.ParseOptions(explicit_schema=pa.schema(result), unexpected_field_behavior="ignore")
    return pyarrow.json.read_json(io.BytesIO(lines), reading, parsing).to_struct_array().combine_chunks()


def _with_nulls(results: Any, is_present: Any) -> Any:
    places = pc.subtract(pc.cumulative_sum(is_present.cast(pa.int64())), 1)
    return results.take(pc.if_else(is_present, places, None))
