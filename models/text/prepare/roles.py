"""Rows for the head that tells what a text says of one version."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator

from corpus import HELD_OUT, Corpus, Row, Split, key, read_labels, read_written, sample, sentence_ranges
from inputs import HEADING_WORDS, MARKUP, VERSION, role_input

BOUNDS = {
    **dict.fromkeys(
        ["version", "versionStartIncluding", "lessThanOrEqual", "versionEndIncluding"], "affected"
    ),
    **dict.fromkeys(["lessThan", "versionEndExcluding"], "fixed"),
}
ROLES = {"a": "affected", "f": "fixed", "u": "unaffected", "n": "none"}
# An article about more flaws gives one version several roles.
MOST_FLAWS = 5
READ_CHARACTERS = 9000
PRODUCTS = [
    "Orbit Server",
    "libwren",
    "Tessel",
    "Acme Gateway",
    "the plugin",
    "firmware",
    "Quill CMS",
    "NovaOS",
]
# A sentence that states a role keeps it under any heading.
HEADINGS = [
    "",
    "",
    "",
    "Description",
    "Details",
    "Impact",
    "Mitigation",
    "Summary",
    "Affected versions and fixes",
]


def recorded_roles(records: list[Row]) -> dict[str, str]:
    """Each version to which the records give one role."""
    roles = defaultdict(set)
    for entry in (entry for record in records for entry in record["affected"]):
        for bounds in entry.get("ranges", []):
            for field in BOUNDS.keys() & bounds.keys() if bounds.get("status") != "unaffected" else ():
                roles[bounds[field].lower().lstrip("v")].add(BOUNDS[field])
    return {version: found.pop() for version, found in roles.items() if len(found) == 1}


def heading_above(text: str) -> str:
    """The nearest heading, table header or line that ends in a colon."""
    for line in reversed(text[-1500:].split("\n")[1:-1]):
        line = line.strip("#*=- ")
        is_short = 0 < len(line.split()) <= HEADING_WORDS
        if line.endswith(":") or (is_short and not VERSION.search(line) and not line.endswith(".")):
            return line
    return ""


def versions_in(text: str) -> Iterator[tuple[int, str, str]]:
    """Each version's place, the version, and the head's input for it."""
    plain = MARKUP.sub(lambda found: " " * len(found[0]), text[:READ_CHARACTERS])
    for start, end in sentence_ranges(plain):
        for found in VERSION.finditer(plain, start, end):
            before, after = plain[start : found.start()].lstrip("#*- "), plain[found.end() : end]
            heading = heading_above("\n" + plain[:start])
            yield found.start(), found[0].lower().lstrip("v"), role_input(heading, before, after)


def several(found: re.Match[str]) -> str:
    version = found[1]
    return random.choice(
        [version, version, f"{version} and {version}", f"{version}, {version}, and {version}"]
    )


def written_rows() -> Iterator[Row]:
    """A written row marks a version with its role, as in `§a`, a list as `§a+`, and a product as `{P}`."""
    for template, _ in read_written("role", copies=3, variants=50):
        filled = re.sub(r"\{P\}", lambda _: random.choice(PRODUCTS), re.sub(r"(§.)\+", several, template))
        heading, _, sentence = filled.rpartition("\n")
        first, *marked = sentence.split("§")
        texts = [first, *(part[1:] for part in marked)]
        for at, part in enumerate(marked, 1):
            text = role_input(
                heading or random.choice(HEADINGS), "1.0".join(texts[:at]), "1.0".join(texts[at:])
            )
            yield {"text": text, "label": ROLES[part[0]]}


def prepare(corpus: Corpus) -> Split:
    records = {record["id"]: record for record in corpus.read("bulletins/records.train")}
    labels = read_labels("role")
    own: dict[str, str] = {}
    valid: dict[str, str] = {}
    weak: dict[str, dict[str, str]] = defaultdict(dict)
    for article in corpus.articles:
        flaws = article.cves if len(article.cves) <= MOST_FLAWS else []
        recorded = recorded_roles([records[cve] for cve in flaws if cve in records])
        is_held_out = article.publisher in HELD_OUT or article.publisher == "Cyber Security News"
        for _, version, text in versions_in(article.text):
            if key(text) in labels:
                (valid if is_held_out else own)[text] = labels[key(text)][0]
            elif version in recorded and not is_held_out and "affected" not in text.partition("§")[2]:
                weak[article.publisher][text] = recorded[version]
    for record in records.values():
        recorded = recorded_roles([record])
        found = versions_in(record["description"])
        weak["records"].update((text, recorded[version]) for _, version, text in found if version in recorded)
    pairs = list(own.items()) * 2
    for publisher, rows in weak.items():
        pairs += sample(list(rows.items()), 1200 if publisher == "records" else 150)
    train = [{"text": text, "label": label} for text, label in pairs]
    return Split([*train, *written_rows()], [{"text": text, "label": label} for text, label in valid.items()])
