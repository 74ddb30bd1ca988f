"""Replays a stream from a source that the filter never saw, and measures what feedback is worth.

The desk collects the start of the stream. An analyst, played by the stream's own labels, marks what the desk shows:
its stories, latest first, and one review offer in four. After each budget of marks the filter is retrained, and the
model that the desk then uses is tested on the later part of the stream. The other arm has no marks, trusts the
source, and so learns from the Analyzer's positives alone.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from text_data import Row, is_security, parser, print_table, read_split, run, write_rows

PRODUCTS = """Linux Windows macOS iOS Android Firefox Chrome Safari OpenSSL OpenSSH OpenBSD FreeBSD sudo curl Git GitHub
GitLab Docker Kubernetes nginx Apache PostgreSQL MySQL SQLite Redis Python PHP Ruby npm Zoom Slack WhatsApp Signal Intel
AMD systemd OpenSMTPD WordPress Exim SaltStack"""
REVIEW_SHARE = 4


class Replay:
    def __init__(self, binary: Path, home: Path, stream: Path, later: list[Row], *flags: str) -> None:
        self.binary, self.home, self.later = binary, home, later
        self.desk("init", "--empty")
        self.desk(
            "asset",
            "import",
            write_rows(home / "assets.jsonl", ({"product": name} for name in PRODUCTS.split())),
        )
        self.desk("source", "add", stream, *flags)
        self.desk("collect")

    def desk(self, *command: object) -> list[Row]:
        return run(self.binary, "--home", self.home, *command).results

    def shown(self) -> Iterator[int]:
        """Documents in the order in which an analyst meets them."""
        stories = iter(self.desk("brief", "--limit", 100_000))
        for offer in self.desk("review", "--limit", 100_000):
            yield from (story["id"] for _, story in zip(range(REVIEW_SHARE - 1), stories, strict=False))
            yield offer["id"]

    def errors(self) -> list[object]:
        inputs = write_rows(self.home / "later.jsonl", self.later)
        answers = self.desk("text", "--input", inputs)
        pairs = [
            (answer["relevant"], is_security(row)) for answer, row in zip(answers, self.later, strict=True)
        ]
        missed, false_alarms, found = (
            pairs.count(pair) for pair in [(False, True), (True, False), (True, True)]
        )
        wrong = missed + false_alarms
        return [100 * wrong / len(pairs), missed, false_alarms, 2 * found / (2 * found + wrong)]

    def retrain(self) -> list[object]:
        return [self.desk("retrain")[0]["standing"], *self.errors()]


def plot(path: Path, budgets: list[int], errors: list[float], analyzer: float) -> None:
    low, high = min(*errors, analyzer) - 0.5, max(*errors, analyzer) + 0.5

    def y(error: float) -> float:
        return round(210 - 180 * (error - low) / (high - low), 1)

    xs = [70 + 400 * step // (len(budgets) - 1) for step in range(len(budgets))]
    line = " ".join(f"{x},{y(error)}" for x, error in zip(xs, errors, strict=True))
    points = "".join(
        f'<circle cx="{x}" cy="{y(error)}" r="4" fill="#2563eb"/><text x="{x}" y="{y(error) + 20}">{error:.1f}%</text>'
        f'<text x="{x}" y="250">{budget} marks</text>\n'
        for x, budget, error in zip(xs, budgets, errors, strict=True)
    )
    path.write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 540 265" font-family="sans-serif" font-size="13" '
        'text-anchor="middle">\n<rect width="540" height="265" fill="#fff"/>\n'
        '<text x="270" y="18">Error on the later part of the stream</text>\n'
        f'<path d="M70 {y(analyzer)}H470" stroke="#d97706" stroke-dasharray="5"/>\n<text x="470" y="{y(analyzer) - 6}" '
        f'text-anchor="end" fill="#b45309">the Analyzer\'s positives alone: {analyzer:.1f}%</text>\n'
        f'<polyline points="{line}" fill="none" stroke="#2563eb" stroke-width="2"/>\n{points}</svg>\n'
    )


def main(arguments: argparse.Namespace, folder: Path) -> None:
    rows = sorted(read_split(arguments.data, arguments.split), key=lambda row: str(row["date"]))
    rows = [row for row in rows if row["source"] == arguments.source]
    start, later = rows[: arguments.stream], rows[arguments.stream :]
    stream = write_rows(folder / "stream.jsonl", ({"text": row["text"]} for row in start))
    marked = Replay(arguments.binary, folder / "marked", stream, later)
    table: list[list[object]] = [["none", "built in", *marked.errors()]]
    order, done = list(dict.fromkeys(marked.shown())), 0
    labels = {row["text"]: is_security(row) for row in start}
    for budget in arguments.marks:
        # A new desk numbers the rows of its one source from 1.
        truth = {number: labels[start[number - 1]["text"]] for number in order[done:budget]}
        for mark, wanted in [("confirmed", True), ("not-security", False)]:
            if ids := [number for number, label in truth.items() if label == wanted]:
                marked.desk("mark", mark, *ids)
        done = budget
        table.append([f"{budget} marks", *marked.retrain()])

    trusting = Replay(arguments.binary, folder / "trusting", stream, later, "--trusted")
    positives = sum(row["origin"] == "analyzer" for row in trusting.desk("retrain", "--examples"))
    table.append([f"{positives} of the Analyzer's positives", *trusting.retrain()])
    print(
        f"{len(start)} collected; tested on {len(later)}, of which {sum(map(is_security, later))} are security"
    )
    print_table(["Feedback", "Candidate", "Error, %", "Missed", "False alarms", "F1"], table)
    if arguments.plot:
        *errors, analyzer = (float(str(row[2])) for row in table)
        plot(arguments.plot, [0, *arguments.marks], errors, analyzer)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--split", default="test-titles")
    options.add_argument("--source", default="people_lobsters")
    options.add_argument("--stream", type=int, default=5000, help="the documents that the desk collects")
    options.add_argument("--marks", type=int, nargs="+", default=[50, 200, 1000])
    options.add_argument("--plot", type=Path, metavar="FILE.svg")
    with tempfile.TemporaryDirectory() as scratch:
        main(options.parse_args(), Path(scratch))
