"""What the benchmarks of the text filters share."""

import argparse
import io
import json
import os
import random
import re
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import zstandard

Row = dict[str, Any]
T = TypeVar("T")

STOP_WORDS = set((Path(__file__).parent.parent / "crates/doc2vec/data/stop-words.txt").read_text().split())


def parser(description: str | None) -> argparse.ArgumentParser:
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("binary", type=Path)
    arguments.add_argument("data", type=Path, help="the folder that holds text/")
    return arguments


def split_file(data: Path, split: str) -> Path:
    return data / "text" / f"filter.{split}.jsonl.zst"


def read_split(data: Path, split: str) -> list[Row]:
    with zstandard.open(split_file(data, split), "rb") as file:
        return [json.loads(line) for line in io.BufferedReader(file)]


def sample(rows: list[Row], count: int) -> list[Row]:
    return random.Random(1).sample(rows, min(count, len(rows)))


def is_security(row: Row) -> bool:
    return bool(row["label"] == "security")


def words_of(row: Row) -> list[str]:
    prose = re.sub(r"<[^<>]*>|\S*(?:://|www\.|@)\S*", " ", row["text"].lower())
    return [word for word in re.findall(r"[a-z]{2,40}", prose) if word not in STOP_WORDS]


def long_enough(rows: list[Row]) -> list[Row]:
    """The paper's selection: distinct documents of seven words or more."""
    distinct = {tuple(words_of(row)): row for row in rows}
    return [row for words, row in distinct.items() if len(words) >= 7]


def write_rows(path: Path, rows: Iterable[Row]) -> Path:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@dataclass
class Cost:
    seconds: float
    cpu_seconds: float


@dataclass
class Run(Cost):
    results: list[Row]
    megabytes: float


def run(*command: object) -> Run:
    """Runs a command that prints JSON Lines."""
    start = time.perf_counter()
    with subprocess.Popen([str(part) for part in command], stdout=subprocess.PIPE) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if status != 0:
        raise SystemExit(f"failed: {command}")
    results = [json.loads(line) for line in output.splitlines()]
    return Run(seconds, usage.ru_utime + usage.ru_stime, results, usage.ru_maxrss / 1024)


def timed(work: Callable[[], T]) -> tuple[T, Cost]:
    start, cpu_start = time.perf_counter(), time.process_time()
    value = work()
    return value, Cost(time.perf_counter() - start, time.process_time() - cpu_start)


def print_table(header: list[str], rows: Iterable[list[object]]) -> None:
    """Prints Markdown, a row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|", flush=True)
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
