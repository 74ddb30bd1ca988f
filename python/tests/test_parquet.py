"""The command line on Parquet files that another library wrote."""

import datetime
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "zstd", "lz4"])
def test_rows_give_what_plain_ones_do(command, tmp_path, urls, compression):
    table = pa.table({"size": range(len(urls) + 1), "URL": [*urls, None]})
    pq.write_table(table, tmp_path / "a.parquet", compression=compression, row_group_size=2)
    expected = command("url", *urls, "")
    assert command("url", "--input", tmp_path / "a.parquet") == expected
    assert command("url", stdin=(tmp_path / "a.parquet").read_bytes()) == expected


def test_every_command_reads_it(command, tmp_path, texts):
    file, when = tmp_path / "a.parquet", datetime.datetime(2026, 3, 1, 12, tzinfo=datetime.timezone.utc)
    span = {"type": "product", "start": 10, "end": 17}
    pq.write_table(
        pa.table({"spans": [[span]], "text": texts[:1], "published": pa.array([when], pa.timestamp("ns"))}),
        file,
    )
    (tmp_path / "a.jsonl").write_text(json.dumps({"spans": [span], "text": texts[0]}))
    assert command("eval", "--data", file) == command("eval", "--data", tmp_path / "a.jsonl")
    pq.write_table(pa.table({"version": ["9.6p1"], "product": ["OpenSSH"]}), tmp_path / "inventory")
    [result] = command("scan", file, "--inventory", tmp_path / "inventory")
    assert (result["published"], result["assets"][0]["status"]) == ("2026-03-01T12:00:00Z", "affected")
    pq.write_table(pa.table({"timestamp": [when] * 2, "url": ["https://example.org/"] * 2}), file)
    [site] = command("sweep", file)
    assert (site["requests"], site["first_seen"]) == (2, "2026-03-01T12:00:00Z")


def test_a_wrong_or_damaged_file_is_named(command, tmp_path):
    file = tmp_path / "a.parquet"
    pq.write_table(pa.table({"price": [1.5]}), file)
    assert "no column is named `url` (found: price)" in command("url", "--input", file, code=2)
    file.write_bytes(file.read_bytes()[:-20])
    assert "a.parquet: cannot be read as Parquet" in command("url", "--input", file, code=2)
    (tmp_path / "empty").mkdir()
    assert "no Parquet files" in command("url", "--input", tmp_path / "empty", code=2)
