"""How often `threatsift scan` reads the affected and fixed versions in articles outside the bulletin set.

Usage: bulletins_fresh.py BINARY DATA [--misses]

Each line of bulletins_fresh.jsonl names a text of DATA/text or DATA/bulletins, by its split and the first ten hex digits of its
SHA-256, and gives model-labelled assets: one at the edge of the affected range, and one at the fix if the
text gives it. "Before X" counts as a fix in X. A version just below a fix may never have shipped.

The sample `articles` is the first 24 full articles and the first 16 feed summaries, in the order of their hashes, that
name a product and an affected or fixed version. They come from the test and validation splits, without
CISA's ICS advisories or any text that shares a fifth of its eight-word runs with DATA/bulletins.

The samples `news` and `makers` are from DATA/bulletins/texts.train, in the same order: news of 2025 and later, and
three texts of each other publisher. Where a text gives several branches, half of the assets are not on the first.
"""

import hashlib
import json
from collections import Counter, defaultdict
from pathlib import Path

import zstandard
from analyzer_quality import scan
from text_data import Row, parser, print_table, read_split

EXPECTED = {"vulnerable": "affected", "fixed": "not_affected"}
ANSWERS = {"affected": "affected", "not_affected": "cleared", "unknown": "unknown", "none": "not listed"}


def texts_by_hash(data: Path, splits: set[str]) -> dict[str, str]:
    def key(row: Row) -> str:
        return hashlib.sha256(row["text"].encode()).hexdigest()[:10]

    texts = {key(row): row["text"] for split in splits - {"bulletins"} for row in read_split(data, split)}
    with zstandard.open(data / "bulletins/texts.train.jsonl.zst", "rt") as file:
        return texts | {key(row): f"{row['title']}\n\n{row['text']}" for row in map(json.loads, file)}


def statuses(binary: Path, text: str, assets: list[Row]) -> list[str]:
    """Scans a text against its own assets, and gives one status for each."""
    results = scan(binary, [text], [(each["vendor"], each["product"], each["version"]) for each in assets])
    found = {int(asset["owner"]): asset["status"] for result in results for asset in result["assets"]}
    return [found.get(number, "none") for number in range(len(assets))]


def shares(counts: Counter[str]) -> list[str]:
    return [f"{counts[status] / counts.total():.1%}" for status in ANSWERS]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--misses", action="store_true", help="list each asset with another answer")
    args = arguments.parse_args()
    cases = [json.loads(line) for line in Path(__file__).with_suffix(".jsonl").read_text().splitlines()]
    texts = texts_by_hash(args.data, {case["split"] for case in cases})
    if missing := [case["sha256"] for case in cases if case["sha256"] not in texts]:
        raise SystemExit(f"not in {args.data}: {', '.join(missing)}")

    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for case in cases:
        key, assets = case["sha256"], case["assets"]
        for asset, status in zip(assets, statuses(args.binary, texts[key], assets), strict=True):
            role = asset["role"]
            counts[case["sample"], role][status] += 1
            if args.misses and status != EXPECTED[role]:
                print(
                    f"{case['split']} {key}: {role} {asset['product']} {asset['version']}: {ANSWERS[status]}"
                )
    print_table(
        ["Sample", "Assets", "Count", *(answer.capitalize() for answer in ANSWERS.values())],
        ([*group, found.total(), *shares(found)] for group, found in counts.items()),
    )


if __name__ == "__main__":
    main()
