"""Scoring. Each function gives one result for each input, in order, and None for a null."""

import os
import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

from . import _inputs, _native
from ._inputs import Column, FilePath, Table

Result = dict[str, Any]
T = TypeVar("T")

# For each thread, about a third of a second's work with the built-in models.
URL_CHARACTERS, TEXT_CHARACTERS = 256 << 10, 96 << 10


@lru_cache(maxsize=8)
def _kept(kind: Callable[..., object], changed: object, *arguments: object) -> object:
    return kind(*arguments)


def _opened(kind: Callable[..., T], files: Iterable[str | None], *arguments: object) -> T:
    """A model is opened once, and again when one of its `files` or folders changes."""
    paths = [Path(file).absolute() for file in files if file is not None and os.path.exists(file)]
    changed = tuple(
        (file, file.stat().st_mtime_ns) for path in paths for file in [path, *path.glob("*.json")]
    )
    return cast(T, _kept(kind, changed, *arguments))


def _folder(model: FilePath | None) -> str | None:
    return None if model is None else _inputs.existing(model)


def _name(model: FilePath) -> str:
    """A string may also name a built-in model, or one on the hub."""
    is_path = not isinstance(model, str) or model.startswith((".", os.sep)) or model.count("/") > 1
    return _inputs.existing(model) if is_path else os.fspath(model)


def _names(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(_inputs.present(_inputs.values(names)))


def _judge_settings(model: FilePath | None, *lists: Iterable[str]) -> Any:
    return (_folder(model), *map(_names, lists))


def _in_batches(
    items: list[str], characters: int, threads: int, score: Callable[[int, list[str]], _native.Json]
) -> Iterator[_native.Json]:
    def score_batch(batch: list[str]) -> _native.Json:
        try:
            return score(threads, batch)
        except UnicodeEncodeError:
            # Half of an emoji, as a careless cut leaves it, must not lose the rest of the column.
            return score(threads, [item.encode(errors="replace").decode() for item in batch])

    batches = list(_inputs.batches(items, characters * (threads or os.cpu_count() or 1)))
    if len(batches) == 1 or threads == 1:
        yield from map(score_batch, batches)
        return
    # The next batches are scored while the caller turns this one into objects, which takes one core alone.
    with ThreadPoolExecutor(2) as workers:
        yield from workers.map(score_batch, batches)


def _each(inputs: Column, score: Callable[[list[str]], Iterator[_native.Json]]) -> list[Any]:
    items = _inputs.values(inputs)
    return _inputs.with_nulls(
        items, [value for json in score(_inputs.present(items)) for value in json.values()]
    )


def url_scorer(
    task: str | Iterable[str] = (),
    explain: bool = False,
    model: FilePath | None = None,
    allow: Iterable[str] = (),
    block: Iterable[str] = (),
    own_domains: Iterable[str] = (),
    threads: int = 0,
) -> Callable[[list[str]], Iterator[_native.Json]]:
    settings = _judge_settings(model, allow, block, own_domains)
    judge = _opened(_native.Judge, [settings[0]], threads, settings)
    asked = [name for names in _names(task) for name in names.split(",")], explain
    return lambda urls: _in_batches(
        urls, URL_CHARACTERS, threads, lambda count, some: judge.score(count, some, asked)
    )


def text_scorer(
    model: FilePath | None = None, threshold: float | None = None, threads: int = 0
) -> Callable[[list[str]], Iterator[_native.Json]]:
    folder = _folder(model)
    filter = _opened(_native.Filter, [folder], threads, folder, threshold)
    return lambda texts: _in_batches(texts, TEXT_CHARACTERS, threads, filter.score)


def score_urls(
    urls: Column,
    *,
    task: str | Iterable[str] = (),
    explain: bool = False,
    model: FilePath | None = None,
    allow: Iterable[str] = (),
    block: Iterable[str] = (),
    own_domains: Iterable[str] = (),
    threads: int = 0,
) -> list[Result | None]:
    """The results of `threatsift url`. No link is fetched. `task` may add "ad" and "topic"."""
    return _each(urls, url_scorer(task, explain, model, allow, block, own_domains, threads))


def score_texts(
    texts: Column, *, model: FilePath | None = None, threshold: float | None = None, threads: int = 0
) -> list[Result | None]:
    """The results of `threatsift text`."""
    return _each(texts, text_scorer(model, threshold, threads))


def _by_named_model(
    kind: Callable[..., _native.Classifier | _native.Embedder], inputs: Column, model: FilePath, threads: int
) -> list[Any]:
    name = _name(model)
    scorer = _opened(kind, [name], threads, name)
    return _each(inputs, lambda items: _in_batches(items, TEXT_CHARACTERS, threads, scorer.score))


def classify(inputs: Column, model: FilePath, *, threads: int = 0) -> list[Result | None]:
    """Any model's own answers, as `threatsift classify` gives them."""
    return _by_named_model(_native.Classifier, inputs, model, threads)


def embed(inputs: Column, model: FilePath = "text", *, threads: int = 0) -> list[list[float] | None]:
    """Each input's vector, from a folder or from the built-in "text", "url" or "url-encoder"."""
    return _by_named_model(_native.Embedder, inputs, model, threads)


def _assets(inventory: Table) -> list[Any]:
    assets = _inputs.rows(inventory)
    for name, cell in (item for asset in assets if isinstance(asset, Mapping) for item in asset.items()):
        is_version = re.search(r"version|release|firmware|\bver\b", str(name).lower().replace("_", " "))
        if is_version and isinstance(cell, float) and not (_inputs.is_null(cell) or cell.is_integer()):
            raise _native.Error(
                f"the {name} {cell} is a number, so it may have been {cell}0; read it with dtype=str"
            )
    return assets


def _document(item: Any) -> Result | None:
    """Only these fields: with others, a row could be read as an advisory or a saved post."""
    row = (
        {str(key).lower(): cell for key, cell in item.items()}
        if isinstance(item, Mapping)
        else {"text": item}
    )
    if "text" not in row:
        raise _native.Error(f"a document needs `text`, but has only: {', '.join(row)}")
    fields = {key: row.get(key) for key in ("text", "title", "url", "published")}
    return fields if _inputs.present([row["text"]]) else None


def _scanner(
    inventory: Table,
    *,
    model: FilePath | None = None,
    threshold: float | None = None,
    url_model: FilePath | None = None,
    allow: Iterable[str] = (),
    block: Iterable[str] = (),
    own_domains: Iterable[str] = (),
    threads: int = 0,
) -> Callable[[_native.Documents, bool], list[Result]]:
    filter, judge = (_folder(model), threshold), _judge_settings(url_model, allow, block, own_domains)
    if not (inventory is None or isinstance(inventory, str | os.PathLike)):
        inventory = _assets(inventory) or None
    if not isinstance(inventory, list):
        file = _folder(inventory)
        scanner = _opened(_native.Scanner, [file, filter[0], judge[0]], threads, file, filter, judge)
    else:
        with tempfile.TemporaryDirectory() as folder:
            scanner = _native.Scanner(
                threads, _inputs.as_file(inventory, Path(folder, "inventory.jsonl")), filter, judge
            )
    for problem in scanner.problems:
        warnings.warn(problem, stacklevel=3)

    def scan_all(documents: _native.Documents, names_files: bool) -> list[Result]:
        results = []
        while json := scanner.scan_some(threads, documents, names_files):
            results += json.values()
        return results

    return scan_all


def scan(documents: Column, inventory: Table = None, **options: Any) -> list[Result | None]:
    """The results of `threatsift scan` for texts, or for rows with `text` and perhaps `title`, `url` and `published`.

    A string is always a text; for files, use `scan_files`. `inventory` is a file or a table. The `options` are
    `model`, `threshold`, `url_model`, `allow`, `block`, `own_domains` and `threads`.
    """
    items = _inputs.rows(documents) if hasattr(documents, "columns") else _inputs.values(documents)
    if items and all(isinstance(item, os.PathLike) for item in items):
        return list(scan_files(items, inventory, **options))
    items = [_document(item) for item in items]
    rows = [row for row in items if row is not None]
    scan_all = _scanner(inventory, **options)
    results = scan_all(_native.Documents.of_json_lines(_inputs.json_lines(rows)), False) if rows else []
    if len(results) < len(rows):
        raise _native.Error("a document could not be read, as the warning says")
    return _inputs.with_nulls(items, results)


def scan_files(files: FilePath | Iterable[FilePath], inventory: Table = None, **options: Any) -> list[Result]:
    """As `scan`, for each document of some feeds, mails, pages, advisories, tables or folders."""
    paths = [_inputs.existing(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    return _scanner(inventory, **options)(_native.Documents.of_files(paths), True)


def use_device(name: str) -> None:
    """Runs every model from now on on "cuda", in a build with that feature."""
    _native.use_device(name)
    _kept.cache_clear()
