import os
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
import threatsift
from pyspark import TaskContext
from pyspark.sql import SparkSession
from threatsift import spark


@pytest.fixture(scope="module")
def session():
    """Two executors, each a process of its own with one core."""
    os.environ.update(
        PYSPARK_PYTHON=sys.executable, SPARK_HOME=pyspark.__path__[0], SPARK_LOCAL_IP="127.0.0.1"
    )
    builder = SparkSession.builder.master("local-cluster[2,1,1024]").config("spark.ui.enabled", "false")
    with builder.config("spark.sql.execution.arrow.maxRecordsPerBatch", 4).getOrCreate() as session:
        yield session


def test_parquet_in_and_out_with_a_task_that_dies_and_is_retried(session, command, tmp_path, urls):
    inputs = [None, *urls, None, None, None, None] * 8
    (tmp_path / "in").mkdir()
    for part in range(4):
        rows = range(20 * part, 20 * part + 20)
        pq.write_table(
            pa.table({"id": rows, "link": [inputs[row] for row in rows]}), tmp_path / f"in/{part}.parquet"
        )

    def die_once(batches):
        task = TaskContext.get()
        for batch in batches:
            yield batch
            if (task.partitionId(), task.attemptNumber()) == (1, 0):
                (tmp_path / "died").touch()
                os._exit(1)

    frame = session.read.parquet(str(tmp_path / "in")).repartition(4)
    scored = spark.score_urls(frame, "link", task="ad")
    scored.mapInArrow(die_once, scored.schema).write.parquet(str(tmp_path / "out"))

    written = pq.read_table(tmp_path / "out").sort_by("id").to_pylist()
    fields = spark.URL_RESULT.names
    expected = [
        row and {name: row.get(name) for name in fields} for row in threatsift.score_urls(inputs, task="ad")
    ]
    assert (tmp_path / "died").exists() and [row["threatsift"] for row in written] == expected
    assert len(command("url", "--input", tmp_path / "out")) == len(inputs)


def test_texts_score_as_they_do_in_one_process(session, texts):
    frame = session.createDataFrame([(text,) for text in texts * 8], "text string").repartition(6)
    scored = spark.score_texts(frame, output="result")
    expected = {text: row["security"] for text, row in zip(texts, threatsift.score_texts(texts), strict=True)}
    assert all(row.result.security == expected[row.text] for row in scored.collect())
    with pytest.raises(ValueError, match="body"):
        spark.score_texts(frame, "body")


def test_odd_bytes_and_odd_names_lose_no_row(session):
    frame = session.sql("select cast(X'612e636f6d2fff' as string) url, 1 `a.b`, 2 id, 3 id")
    scored = spark.score_urls(frame)
    assert scored.columns == [*frame.columns, "threatsift"] and scored.first().threatsift.host == "a.com"
