"""The plain baseline for bulletins and the week: an alert whenever a text holds an asset's name.

This is what a keyword alert in a feed reader does. It knows no versions, so it never clears an asset.
"""

import argparse
import csv
import html
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import zstandard
from text_data import Row, print_table

CVE = re.compile(r"CVE-\d{4}-\d{4,}")


def words(text: str) -> str:
    return f" {' '.join(re.findall(r'[a-z0-9]+', text.lower()))} "


def keyword(vendor: str, product: str) -> str:
    """The name as a person would type it into an alert: `Firefox` for `Mozilla Firefox (x64 en-GB)`."""
    name = words(re.split(r"\s\d|\s[(-]|\sversion\b|[,:]", product)[0]).split()
    own = name[1:] if name[:1] == words(vendor).split()[:1] else name
    return words(" ".join(own or name))


def read(path: Path) -> str:
    with zstandard.open(path, "rt") if path.suffix == ".zst" else path.open() as file:
        return str(file.read())


def rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in read(path).split("\n") if line]


def counted(name: str, alerts: Iterable[tuple[str, bool]]) -> Iterator[list[object]]:
    by_kind = defaultdict(list)
    for kind, alert in alerts:
        by_kind[kind].append(alert)
    for kind, own in by_kind.items():
        yield [name, kind, len(own), sum(own), f"{sum(own) / len(own):.1%}"]


def bulletins(cases: Path) -> Iterator[tuple[str, bool]]:
    for document in rows(cases):
        body = document.get("text") or html.unescape(re.sub(r"<[^>]*>", " ", document["html"]))
        text = words(f"{document['title']} {body}")
        for asset in document["assets"]:
            yield asset["role"], keyword(asset["vendor"], asset["product"]) in text


def week_texts(week: Path) -> dict[str, str]:
    """By CVE id, all its records and the articles that name it. By address, each article."""
    texts: dict[str, str] = defaultdict(str)
    for path in week.glob("days/*/*.json.zst"):
        content = json.loads(read(path))
        for record in content["vulnerabilities"] if isinstance(content, dict) else content:
            cve = record.get("cveID") or record.get("cve", {}).get("id") or record["cveMetadata"]["cveId"]
            texts[cve] += words(json.dumps(record))
    for path in week.glob("days/*/*.rss"):
        for item in ElementTree.parse(path).iter("item"):
            text = f"{item.findtext('title')} {item.findtext('description', '')}"
            for key in (item.findtext("link", ""), *CVE.findall(text)):
                texts[key] += words(text)
    return texts


def the_week(week: Path) -> Iterator[tuple[str, bool]]:
    texts = week_texts(week)
    with (week / "inventory.csv").open(newline="") as file:
        keywords = {row["product"]: keyword(row["vendor"], row["product"]) for row in csv.DictReader(file)}
    kinds = {"affected": "vulnerable", "not_affected": "fixed", "none": "near miss"}
    for pair in rows(week / "exposures.jsonl"):
        yield kinds[pair["expect"]], keywords[pair["product"]] in texts[pair["cve"]]
    for event in rows(week / "must-see.jsonl"):
        yield "event to raise", any(keywords[event["product"]] in texts[url] for url in event["urls"])
    for article in rows(week / "must-not.jsonl"):
        yield "harmless article", keywords[article["product"]] in texts[article["url"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds bulletins/ and week/")
    parser.add_argument("--cases", type=Path, help="other bulletins, in the form of cases.valid")
    given = parser.parse_args()
    cases = given.cases or given.data / "bulletins/cases.valid.jsonl.zst"
    table = [*counted(cases.name, bulletins(cases)), *counted("the week", the_week(given.data / "week"))]
    print_table(["Set", "The right answer", "Cases", "Alerts", "Share"], table)


if __name__ == "__main__":
    main()
