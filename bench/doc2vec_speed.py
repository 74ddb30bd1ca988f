"""Doc2Vec beside gensim: training and inference in each mode, or search over a million vectors.

Both sides get the same documents and settings. Ours is timed as a whole command, with reading, preprocessing
and saving; gensim is handed the words ready-made, and its import is not counted.
"""

import argparse
import itertools
import os
import random
import string
import tempfile
from collections.abc import Iterator
from pathlib import Path

from text_data import (
    Cost,
    Row,
    is_security,
    long_enough,
    parser,
    print_table,
    read_split,
    run,
    sample,
    timed,
    words_of,
    write_rows,
)

GENSIM_MODES = {
    "dbow": {"dm": 0},
    "dbow-words": {"dm": 0, "dbow_words": 1},
    "dm": {"dm": 1, "dm_mean": 1},
    "dm-concat": {"dm": 1, "dm_concat": 1},
}


def as_words(rows: list[Row]) -> list[Row]:
    return [{"text": " ".join(words_of(row)), "label": row["label"]} for row in long_enough(rows)]


def compare(ours: Cost, theirs: Cost, units: float) -> list[object]:
    rates = [f"{units / cost.seconds:,.0f}" for cost in (ours, theirs)]
    return [*rates, f"{theirs.seconds / ours.seconds:.1f}x ({theirs.cpu_seconds / ours.cpu_seconds:.1f}x)"]


def compare_mode(options: argparse.Namespace, folder: Path, mode: str, test: list[Row]) -> list[object]:
    from gensim.models import Doc2Vec

    corpus, model = folder / "corpus.txt", folder / mode
    trained = run(
        *(options.binary, "doc2vec", "train", "--data", corpus, "--out", model, "--preset", "paper"),
        *("--mode", mode, "--epochs", options.epochs, "--window", options.window),
        *("--subsampling", options.subsampling),
    )
    judged = run(options.binary, "text", "--model", model, "--input", folder / "test.jsonl", "--threads", 1)

    peer, peer_trained = timed(
        lambda: Doc2Vec(
            corpus_file=str(corpus),
            vector_size=200,
            negative=5,
            min_count=1,
            epochs=options.epochs,
            window=options.window,
            sample=options.subsampling,
            workers=os.cpu_count(),
            **GENSIM_MODES[mode],
        )
    )
    vectors, peer_judged = timed(lambda: [peer.infer_vector(row["text"].split()) for row in test])
    documents = peer.dv.get_normed_vectors()
    peer_scores = [(documents @ vector).max() / (vector @ vector) ** 0.5 for vector in vectors]

    embedded = run(options.binary, "embed", "--model", model, "--input", folder / "test.jsonl").results
    own_vectors = [result["embedding"] or [0.0] * 200 for result in embedded]
    labels = [is_security(row) for row in test]
    ours = quality(labels, [result["security"] for result in judged.results], own_vectors)
    theirs = quality(labels, peer_scores, vectors)
    return [
        mode,
        *compare(trained, peer_trained, trained.results[0]["words"] * options.epochs),
        *compare(judged, peer_judged, len(test)),
        *(f"{own:.2f} / {peer:.2f}" for own, peer in zip(ours, theirs, strict=True)),
    ]


def quality(labels: list[bool], similarities: list[float], vectors: list[list[float]]) -> list[float]:
    """The AUC of the nearest-document filter, and the cross-validated AUC of a regression on the vectors."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import cross_val_score
    from sklearn.preprocessing import normalize

    regression = cross_val_score(LogisticRegression(C=10), normalize(vectors), labels, scoring="roc_auc")
    return [roc_auc_score(labels, similarities), regression.mean()]


def compare_modes(options: argparse.Namespace, folder: Path) -> None:
    security = [row for row in read_split(options.data, "train") if is_security(row)]
    corpus = as_words(sample(security, options.documents))
    (folder / "corpus.txt").write_text("".join(row["text"] + "\n" for row in corpus))
    test = as_words(sample(read_split(options.data, "test"), options.texts))
    write_rows(folder / "test.jsonl", test)
    ratio = "ratio (by CPU time)"
    print_table(
        [
            "Mode",
            "Training, words/s",
            "gensim",
            ratio,
            "Inference, texts/s",
            "gensim",
            ratio,
            "Nearest document, AUC: ours / gensim",
            "Regression, AUC",
        ],
        (compare_mode(options, folder, mode, test) for mode in options.modes.split(",")),
    )


def made_up_texts(count: int) -> Iterator[str]:
    words = ["z" + "".join(letters) for letters in itertools.product(string.ascii_lowercase, repeat=3)]
    choices = random.Random(1).choices
    return (" ".join(choices(words, k=7)) + "\n" for _ in range(count))


def compare_search(options: argparse.Namespace, folder: Path) -> None:
    """The search is exhaustive, so its time does not depend on what the vectors mean."""
    vectors, queries, peer_queries = 1_000_000, 2000, 50
    for name, count in [("corpus.txt", vectors), ("queries.txt", queries)]:
        with (folder / name).open("w") as file:
            file.writelines(made_up_texts(count))
    model = folder / "model"
    run(options.binary, "doc2vec", "train", "--data", folder / "corpus.txt", "--out", model, "--epochs", 1)
    search = (options.binary, "doc2vec", "nearest", "--model", model)
    one = run(*search, next(made_up_texts(1)))
    many = run(*search, "--input", folder / "queries.txt")

    import numpy as np
    from gensim.models import KeyedVectors

    peer = KeyedVectors(200)
    peer.vectors = np.random.default_rng(1).random((vectors, 200), dtype=np.float32)
    peer.index_to_key = list(range(vectors))
    peer.fill_norms()
    _, cost = timed(lambda: [peer.most_similar([vector]) for vector in peer.vectors[:peer_queries]])
    scaled = Cost(cost.seconds * queries / peer_queries, cost.cpu_seconds * queries / peer_queries)
    print_table(
        ["Queries/s", "gensim", "ratio (by CPU time)", "Peak MB", "One query from a cold start, s"],
        [[*compare(many, scaled, queries), round(many.megabytes), one.seconds]],
    )


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--search", action="store_true", help="time the search instead")
    arguments.add_argument("--modes", default=",".join(GENSIM_MODES))
    arguments.add_argument("--documents", type=int, default=5000)
    arguments.add_argument("--texts", type=int, default=2000)
    arguments.add_argument("--epochs", type=int, default=20)
    arguments.add_argument("--window", type=int, default=5)
    arguments.add_argument("--subsampling", type=float, default=1e-3)
    options = arguments.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (compare_search if options.search else compare_modes)(options, Path(folder))


if __name__ == "__main__":
    main()
