"""Times scoring on two Spark executors, and pre-training on two MPI ranks beside one. Each has one core.

cargo build --release --features mpi && pip install '.[spark]' zstandard scikit-learn
python bench/scale_out.py target/release/threatsift DATA_DIR
"""

import os
import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
from links_speed import unlabelled_urls
from text_data import parser, timed
from threatsift import spark

URLS, CORES, PAPER_URLS = 1_000_000, 2, 3e9


def time_spark(data: Path, folder: Path) -> None:
    table = pa.table({"url": unlabelled_urls(data, URLS)})
    for name, count in [("few", 1000), ("all", URLS)]:
        (folder / name).mkdir()
        for part in range(CORES):
            pq.write_table(
                table.slice(part * count // CORES, count // CORES), folder / name / f"{part}.parquet"
            )
    os.environ.update(
        PYSPARK_PYTHON=sys.executable, SPARK_HOME=pyspark.__path__[0], SPARK_LOCAL_IP="127.0.0.1"
    )
    with pyspark.sql.SparkSession.builder.master(f"local-cluster[{CORES},1,1024]").getOrCreate() as session:
        for name in ("few", "all"):
            scored = spark.score_urls(session.read.parquet(str(folder / name)))
            _, cost = timed(partial(scored.write.parquet, str(folder / f"{name}-scored")))
    rate = URLS / cost.seconds / CORES
    print(
        f"Spark: {rate:,.0f} URLs a second on each core; three billion take {PAPER_URLS / rate / 3600:.0f} core-hours"
    )


def time_ranks(binary: Path, data: Path, folder: Path) -> None:
    rates = []
    for ranks in (1, CORES):
        command = ["mpirun", "--use-hwthread-cpus", "-n", str(ranks), str(binary), "pretrain", "--threads=1"]
        command += ["--base=url-encoder", "--objectives=mlm", "--steps=60", f"--out={folder / 'encoder'}"]
        log = subprocess.run(
            [*command, f"--data={data / 'urls/phishing.valid.csv.zst'}"], capture_output=True, check=True
        )
        rates.append(float(re.findall(rb"trained at (\d+)", log.stderr)[0]))
    print(
        f"MPI: {rates[0]:,.0f} word pieces a second on one rank, {rates[1]:,.0f} on two: {rates[1] / rates[0]:.2f}x"
    )


def main() -> None:
    options = parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        time_ranks(options.binary, options.data, Path(folder))
        time_spark(options.data, Path(folder))


if __name__ == "__main__":
    main()
