"""Training and evaluation. Every flag of the command is a keyword: `--learning-rate 1e-4` is `learning_rate=1e-4`.

Progress goes to the logger "threatsift", and each bad row is a warning. Ctrl-C leaves a checkpoint, from which the
same call goes on.
"""

import itertools
import json
import os
import tempfile
from pathlib import Path
from typing import Any

from . import _inputs, _native
from ._inputs import FilePath, Table

Figures = dict[str, Any]

MODELS = ("model", "base", "teacher")
TABLES = ("data", "valid", "unlabelled")
LISTS = ("task", "objectives", "unlabelled_rows")
ONE_TASK = ("eval", "calibrate")
FILE_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet", ".gz", ".zst")


def _tables(given: Any) -> list[Table]:
    """A list is one table if it holds rows, and several if it holds only tables or paths."""

    def is_table(item: object) -> bool:
        # A URL or a sentence has no such ending. Whether the file exists plays no part.
        names_file = isinstance(item, str) and item.lower().endswith(FILE_ENDINGS) and "://" not in item
        return hasattr(item, "columns") or isinstance(item, os.PathLike) or names_file

    return list(given) if isinstance(given, list | tuple) and all(map(is_table, given)) and given else [given]


def _listed(given: Any) -> list[Any]:
    if isinstance(given, str):
        return given.split(",")
    return list(given) if isinstance(given, list | tuple) else [given]


def _setting(job: str, name: str, given: Any, folder: Path) -> Any:
    """A keyword's value as the job takes it. Rows in memory are written to `folder`."""
    if name in TABLES:
        # A task is named after its file.
        spares = (Path(folder, name, f"label{number or ''}.jsonl") for number in itertools.count())
        files = [_inputs.as_file(table, spare) for table, spare in zip(_tables(given), spares, strict=False)]
        return files[0] if job in ONE_TASK and len(files) == 1 else files
    if name in MODELS and isinstance(given, os.PathLike):
        return _inputs.existing(given)
    if name == "compare":
        return given if isinstance(given, list | tuple) else [given]
    if name in LISTS and job not in ONE_TASK:
        return _listed(given)
    return str(given) if name == "positive" else given


def _run(job: str, keywords: dict[str, Any]) -> list[Figures]:
    threads = keywords.pop("threads", 0)
    with tempfile.TemporaryDirectory() as folder:
        given = {name: value for name, value in keywords.items() if value is not None}
        settings = {name: _setting(job, name, value, Path(folder)) for name, value in given.items()}
        return _native.run(threads, job, json.dumps(settings, default=_inputs.plain)).values()


def train(data: Table, out: FilePath, **flags: Any) -> list[Figures]:
    """Trains on rows with `url` or `text`, and `label` or `spans`. Returns each task's validation figures.

    For several tasks, `data` and `valid` are lists of paths or DataFrames.
    """
    return _run("train", {"data": data, "out": out, **flags})


def distill(teacher: FilePath, data: Table, out: FilePath, **flags: Any) -> list[Figures]:
    """As `train`, on a larger model's answers."""
    return _run("distill", {"teacher": teacher, "data": data, "out": out, **flags})


def pretrain(data: Table, out: FilePath, **flags: Any) -> None:
    """Pre-trains an encoder on a file, a table, or a list of URLs or texts."""
    _run("pretrain", {"data": data, "out": out, **flags})


def evaluate(data: Table, model: FilePath | None = None, **flags: Any) -> Figures:
    """The figures of `model`, or of the built-in one, as `threatsift eval` gives them.

    With `compare=[...]`, the other models' are under "compared".
    """
    first, *others = _run("eval", {"data": data, "model": model, **flags})
    return first | {"compared": others} if others else first


def calibrate(data: Table, model: FilePath, **flags: Any) -> Figures:
    """Sets a model's threshold on ordinary traffic, for the rate `false_alarms`, as `threatsift calibrate` does."""
    return _run("calibrate", {"data": data, "model": model, **flags})[0]
