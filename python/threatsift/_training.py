"""Training and evaluation. Every flag of the command is a keyword: `--learning-rate 1e-4` is `learning_rate=1e-4`.

Progress goes to the logger "threatsift", and each bad row is a warning. Ctrl-C leaves a checkpoint, from which the
same call goes on.
"""

import os
import tempfile
from pathlib import Path
from typing import Any

from . import _inputs, _native
from ._inputs import FilePath, Table

Figures = dict[str, Any]

MODELS = ("model", "base", "teacher")
TABLES = ("data", "valid", "unlabelled")
SWITCHES = ("strip_markup", "two_updates")
FILE_ENDINGS = (".txt", ".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".parquet", ".gz", ".zst")


def _tables(given: Any) -> list[Table]:
    """A list is one table if it holds rows, and several if it holds only tables or paths."""

    def is_table(item: object) -> bool:
        # A URL or a sentence has no such ending. Whether the file exists plays no part.
        names_file = isinstance(item, str) and item.lower().endswith(FILE_ENDINGS) and "://" not in item
        return hasattr(item, "columns") or isinstance(item, os.PathLike) or names_file

    return list(given) if isinstance(given, list | tuple) and all(map(is_table, given)) and given else [given]


def _run(command: str, flags: dict[str, Any]) -> list[Figures]:
    arguments, threads = [command], flags.pop("threads", 0)
    with tempfile.TemporaryDirectory() as folder:
        for name, given in flags.items():
            flag = "--" + name.replace("_", "-")
            if given is None:
                continue
            if name in TABLES:
                for number, table in enumerate(_tables(given)):
                    # A task is named after its file.
                    spare = Path(folder, name, f"label{number or ''}.jsonl")
                    arguments.append(f"{flag}={_inputs.as_file(table, spare)}")
            elif name in MODELS and isinstance(given, os.PathLike):
                arguments.append(f"{flag}={_inputs.existing(given)}")
            elif name in SWITCHES:
                arguments += [flag] * bool(given)
            else:
                for value in given if isinstance(given, list | tuple) else [given]:
                    arguments.append(f"{flag}={str(value).lower() if isinstance(value, bool) else value}")
        return _native.run(threads, arguments).values()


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
