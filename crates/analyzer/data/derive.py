"""Derives the Analyzer's name lists. Usage: python derive.py DATA_DIR (needs the zstd command)."""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
WORD = re.compile(r"(?<![\w./@-])[A-Za-z]{2,}(?![\w/@-]|\.\w)")
ORDINARY_SOURCES = (
    "news_general",
    "news_other",
    "reddit2013_general",
    "reddit2013_other",
    "se_titles_general",
)
# The counts miss these dictionary words, and take these names for words.
ALSO_EVERYDAY = {
    "zoom",
    "slack",
    "notion",
    "curl",
    "bash",
    "squid",
    "vault",
    "outlook",
    "excel",
    "nexus",
    "cacti",
}
NEVER_EVERYDAY = {
    "firefox",
    "ffmpeg",
    "magento",
    "linux",
    "wordpress",
    "android",
    "ubuntu",
    "microsoft",
    "google",
}
LIBRARY_ECOSYSTEMS = {"npm", "pypi", "gem", "cargo", "composer", "nuget", "maven", "golang", "hex", "pub"}


def rows(path: Path) -> Iterator[dict[str, Any]]:
    text = subprocess.run(["zstd", "-dc", path], check=True, capture_output=True).stdout
    return (json.loads(line) for line in text.splitlines())


def key(name: str) -> str:
    """As `names::key` in the crate."""
    name = re.sub(r"(?<![a-z0-9])and(?![a-z0-9])", "", name.lower())
    return re.sub(r"(?<!\d)\.|\.(?!\d)|[^a-z0-9+#.]", "", name)


def everyday_words(data: Path) -> set[str]:
    """Words that ordinary text writes in lower case, or that CVEs of many other products use."""
    lower: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for row in rows(data / "text/filter.train.jsonl.zst"):
        if row["source"].startswith(ORDINARY_SOURCES):
            for word in set(WORD.findall(row["text"])):
                total[word.lower()] += 1
                lower[word] += word.islower()
    words = {word for word, count in lower.items() if count >= 3 and count >= 0.25 * total[word]}

    users: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows(data / "products/cves.train.jsonl.zst"):
        names = " ".join(f"{entry['vendor']} {entry['product']}" for entry in row["affected"][:5]).lower()
        for word in set(WORD.findall(row["description"])):
            if (word.islower() or word.isupper()) and word.lower() not in names:
                users[word.lower()].add(names[:12])
    words |= {word for word, products in users.items() if len(products) >= 25}
    return (words | ALSO_EVERYDAY) - NEVER_EVERYDAY


def catalogue(data: Path) -> Iterator[str]:
    """Each product's key, then its vendors' keys. A vendor of several products has a line `@vendor`."""
    vendors: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows(data / "products/cpe-names.jsonl.zst"):
        product = key(row["product"])
        if not re.search(r"\d\d|firmware$", product) and 2 < len(product) < 32:
            vendors[product].add(key(re.sub(r"_project$", "", row["vendor"])))
    sizes = Counter(vendor for names in vendors.values() for vendor in names)
    yield from sorted(f"@{vendor}" for vendor, size in sizes.items() if size >= 8)
    yield from (" ".join([product, *sorted(names)]) for product, names in sorted(vendors.items()))


def families(data: Path, everyday: set[str]) -> Iterator[str]:
    """Lines in the form of families.txt, one for each product of endoflife.date."""
    products = list(rows(data / "products/endoflife.jsonl.zst"))
    ids = {key(product["id"]) for product in products}
    for product in products:
        values = [str(value) for identifier in product["identifiers"] for value in identifier.values()]
        cpes = [
            match.groups()
            for value in values
            if (match := re.match(r"cpe:(?:2\.3:|/)\w:([^:]+):([^:]+)", value))
        ]
        aliases = [
            alias for alias in map(key, product["aliases"]) if alias not in ids | everyday and len(alias) > 3
        ]
        title = re.sub(r"\(.*?\)", "", product["title"])
        names = {key(title), key(product["id"]), *aliases, *(key(vendor + name) for vendor, name in cpes)}
        ecosystems = {
            value[4:].split("/")[0] for value in values if value.startswith("pkg:")
        } & LIBRARY_ECOSYSTEMS
        packages = ["*"] if product["category"] == "framework" else sorted(ecosystems)
        yield " | ".join(
            " ".join(part) for part in (sorted(names), sorted({key(v) for v, _ in cpes}), packages)
        ).strip()


def write(name: str, lines: Iterator[str] | list[str]) -> None:
    text = "".join(f"{line}\n" for line in lines).encode()
    subprocess.run(["zstd", "-19", "-qf", "-o", HERE / name], input=text, check=True)


def main() -> None:
    data = Path(sys.argv[1])
    everyday = everyday_words(data)
    write("everyday.txt.zst", sorted(everyday))
    write("catalogue.txt.zst", catalogue(data))
    write("endoflife.txt.zst", families(data, everyday))


if __name__ == "__main__":
    main()
