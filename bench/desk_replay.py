"""Replays a stream from a source that the filter never saw, and measures what feedback is worth.

The desk collects the start of the stream. An analyst, played by the stream's own labels, marks what the desk shows:
its stories, latest first, and one review offer in four. After each budget of marks the filter is retrained, and the
candidate is tested on the later part of the stream, whether or not the desk promoted it. Two other desks have no marks.
One trusts the source, and so learns from the Analyzer's positives alone. One has a news source labelled `security`.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from text_data import Row, is_security, parser, print_table, read_split, run, sample, write_rows

PRODUCTS = """Linux Windows macOS iOS Android Firefox Chrome Safari OpenSSL OpenSSH OpenBSD FreeBSD sudo curl Git GitHub
GitLab Docker Kubernetes nginx Apache PostgreSQL MySQL SQLite Redis Python PHP Ruby npm Zoom Slack WhatsApp Signal Intel
AMD systemd OpenSMTPD WordPress Exim SaltStack"""
REVIEW_SHARE = 4
PROMOTED = "promoted"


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

    def shown(self, stream: list[Row]) -> Iterator[int]:
        """Documents in the order in which an analyst meets them."""
        stories = iter(self.desk("brief", "--limit", 100_000))
        for offer in self.desk("review", "--limit", 100_000):
            assert offer["text"] == stream[offer["id"] - 1]["text"], "a new desk numbers its rows from 1"
            yield from (story["id"] for _, story in zip(range(REVIEW_SHARE - 1), stories, strict=False))
            yield offer["id"]

    def errors(self, *model: object) -> list[object]:
        inputs = write_rows(self.home / "later.jsonl", self.later)
        answers = self.desk("text", "--input", inputs, *model)
        pairs = [
            (answer["relevant"], is_security(row)) for answer, row in zip(answers, self.later, strict=True)
        ]
        missed, false_alarms, found = (
            pairs.count(pair) for pair in [(False, True), (True, False), (True, True)]
        )
        wrong = missed + false_alarms
        return [100 * wrong / len(pairs), missed, false_alarms, 2 * found / (2 * found + wrong)]

    def retrain(self) -> list[object]:
        [record] = self.desk("retrain")
        held_out = record["marks"] if record["marks"]["examples"] else record["labelled"]
        return [
            *self.errors("--model", record["folder"]),
            "{errors_before} → {errors_after} of {examples}".format(**held_out),
            PROMOTED if record["promoted"] else f"refused: {record['reason']}",
        ]


def plot(path: Path, budgets: list[int], table: list[list[object]]) -> None:
    *errors, analyzer = (float(str(row[1])) for row in table)
    fills = ["#fff" if str(row[-1]).startswith("refused") else "#2563eb" for row in table[:-1]]
    low, high = min(*errors, analyzer) - 0.5, max(*errors, analyzer) + 0.5

    def y(error: float) -> float:
        return round(210 - 180 * (error - low) / (high - low), 1)

    xs = [70 + 400 * step // (len(budgets) - 1) for step in range(len(budgets))]
    line = " ".join(f"{x},{y(error)}" for x, error in zip(xs, errors, strict=True))
    points = "".join(
        f'<circle cx="{x}" cy="{y(error)}" r="4" fill="{fill}" stroke="#2563eb" stroke-width="2"/>'
        f'<text x="{x}" y="{y(error) + 20}">{error:.1f}%</text><text x="{x}" y="250">{budget} marks</text>\n'
        for x, budget, error, fill in zip(xs, budgets, errors, fills, strict=True)
    )
    path.write_text(
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 540 265" font-family="sans-serif" font-size="13" '
        'text-anchor="middle">\n<rect width="540" height="265" fill="#fff"/>\n'
        '<text x="270" y="18">Error on the later part of the stream (hollow: not promoted)</text>\n'
        f'<path d="M70 {y(analyzer)}H470" stroke="#d97706" stroke-dasharray="5"/>\n<text x="470" y="{y(analyzer) - 6}" '
        f'text-anchor="end" fill="#b45309">the Analyzer\'s positives alone: {analyzer:.1f}%</text>\n'
        f'<polyline points="{line}" fill="none" stroke="#2563eb" stroke-width="2"/>\n{points}</svg>\n'
    )


def with_labelled_news(replay: Replay, data: Path) -> list[object]:
    """Labels of one class alone, as the starter sources give."""
    news = sample([row for row in read_split(data, "test-news") if is_security(row)], 1000)
    headlines = ({"text": row["text"].split("\n")[0][:120]} for row in news)
    replay.desk("source", "add", write_rows(replay.home / "news.jsonl", headlines), "--label", "security")
    replay.desk("collect")
    return [f"{len(news)} headlines labelled `security`", *replay.retrain()]


def main(arguments: argparse.Namespace, folder: Path) -> None:
    rows = sorted(read_split(arguments.data, arguments.split), key=lambda row: str(row["date"]))
    # The desk stores a repeated text once, and a test on one that it was taught would flatter it.
    rows = list({row["text"]: row for row in rows if row["source"] == arguments.source}.values())
    start, later = rows[: arguments.stream], rows[arguments.stream :]
    stream = write_rows(folder / "stream.jsonl", ({"text": row["text"]} for row in start))
    marked = Replay(arguments.binary, folder / "marked", stream, later)
    table: list[list[object]] = [["none", *marked.errors(), "", "built in"]]
    order, done = list(dict.fromkeys(marked.shown(start))), 0
    assert len(order) >= max(arguments.marks), "the desk shows too few documents to mark"
    for budget in arguments.marks:
        truth = {number: is_security(start[number - 1]) for number in order[done:budget]}
        for mark, wanted in [("confirmed", True), ("not-security", False)]:
            if ids := [number for number, label in truth.items() if label == wanted]:
                marked.desk("mark", mark, *ids)
        done = budget
        table.append([f"{budget} marks", *marked.retrain()])

    trusting = Replay(arguments.binary, folder / "trusting", stream, later, "--trusted")
    positives = sum(row["origin"] == "analyzer" for row in trusting.desk("retrain", "--examples"))
    table.append([f"{positives} of the Analyzer's positives", *trusting.retrain()])
    if arguments.plot:
        plot(arguments.plot, [0, *arguments.marks], table)
    table.append(with_labelled_news(Replay(arguments.binary, folder / "news", stream, later), arguments.data))
    print(
        f"{len(start)} collected; tested on {len(later)}, of which {sum(map(is_security, later))} are security"
    )
    print_table(["Feedback", "Error, %", "Missed", "False alarms", "F1", "Held-out errors", "Outcome"], table)


if __name__ == "__main__":
    options = parser(__doc__)
    options.add_argument("--split", default="test-titles")
    options.add_argument("--source", default="people_lobsters")
    options.add_argument("--stream", type=int, default=5000, help="the documents that the desk collects")
    options.add_argument("--marks", type=int, nargs="+", default=[50, 200, 1000])
    options.add_argument("--plot", type=Path, metavar="FILE.svg")
    with tempfile.TemporaryDirectory() as scratch:
        main(options.parse_args(), Path(scratch))
