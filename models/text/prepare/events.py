"""Rows for the head that tells a lead's event, and for the span head to tag that event's victims."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

from corpus import HELD_OUT, Corpus, Row, Split, key, read_labels, read_names, read_written, sample
from inputs import EXPLOITATION, VICTIM_PROMPT, lead

SECURITY_SOURCES = {"cve_descriptions", "se_titles_security", "se_questions", "mitre_attack_capec"}
MAY_BE_AN_EVENT = re.compile(
    r"breach|hack|leak|attack|malicious|malware|compromis|stole|expos|week|round", re.I
)
# The scanner passes over the events of a text this long, if its one pass over all of it finds none.
SHORT_TEXT = 1000


class Event(NamedTuple):
    text: str
    kind: str
    victims: list[str]


def labelled_events(corpus: Corpus) -> Iterator[tuple[Event, bool]]:
    """Each labelled article's event, and whether it is held out. A victim is given by its first range."""
    labels = read_labels("event")
    for article in corpus.articles:
        if fields := labels.pop(key(lead(article.text)), None):
            ranges = (field.split("-") for field in fields[1:])
            victims = [article.text[int(start) : int(end)] for start, end in ranges]
            yield Event(article.text[:SHORT_TEXT], fields[0], victims), article.publisher in HELD_OUT


def name_lists(corpus: Corpus, events: list[Event]) -> dict[str, list[str]]:
    """Names for the slots of written rows: the lists of `names.txt`, real victims, and the CPE dictionary."""
    names = read_names()
    for event in events:
        names[{"breach": "Org", "campaign": "Product"}.get(event.kind, "Package")] += event.victims[:1]
    for row in sample(corpus.read("products/cpe-names"), 1500):
        vendor, product = (re.sub(r"[_\\]+", " ", row[field]).title() for field in ("vendor", "product"))
        if len(product) < 24 and len(vendor) < 20:
            names["Org"].append(vendor)
            names["Product"].append(random.choice([product, f"{vendor} {product}"]))
            names["Package"].append(product.lower().replace(" ", "-"))
    return names


def filled(template: str, kind: str, names: dict[str, list[str]]) -> Event:
    """A slot is `{Org}`, or `{Org!}` for a victim. A digit, as in `{Org2}`, tells two of a kind apart."""
    slots = sorted(set(re.findall(r"\{[A-Za-z]+\d?!?\}", template)))
    chosen = {slot: random.choice(names[slot.strip("{}!23")]) for slot in slots}
    for slot, name in chosen.items():
        template = template.replace(slot, name)
    return Event(template, kind, [name for slot, name in chosen.items() if "!" in slot])


def renamed(event: Event, names: dict[str, list[str]]) -> Event:
    """The same event with another victim, so that the model learns the sentence and not the name."""
    name = random.choice(names[{"breach": "Org", "campaign": "Product"}.get(event.kind, "Package")])
    return Event(
        pattern(event.victims[:1]).sub(lambda _: name, event.text), event.kind, [name, *event.victims]
    )


def pattern(names: list[str]) -> re.Pattern[str]:
    longest_first = sorted(names, key=len, reverse=True)
    return re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, longest_first))})(?!\w)", re.I)


def headline(event: Event) -> Event:
    return event._replace(text=event.text.partition("\n")[0])


def victim_row(event: Event) -> Row:
    text = VICTIM_PROMPT + lead(event.text)
    found = pattern(event.victims).finditer(text) if event.victims else ()
    return {
        "text": text,
        "spans": [{"type": "product", "start": at.start(), "end": at.end()} for at in found],
    }


def kind_row(event: Event) -> Row:
    """Half of the rows are as the scanner first reads them, and half as it then asks for the victims."""
    is_whole = random.random() < 0.1
    text = event.text if is_whole else random.choice(["", VICTIM_PROMPT]) + lead(event.text)
    return {"text": text, "label": event.kind}


def uneventful(corpus: Corpus) -> list[Event]:
    bulletins = [each.text for each in corpus.articles if not each.is_news and each.publisher not in HELD_OUT]
    rows = (row for row in corpus.filter_rows if row["label"] == "other" or row["source"] in SECURITY_SOURCES)
    texts = sample(bulletins, 500) + sample([row["text"] for row in rows], 2000)
    plain = (text for text in texts if not EXPLOITATION.search(lead(text)) or "could" in lead(text))
    return [Event(text[:SHORT_TEXT], "none", []) for text in plain if not MAY_BE_AN_EVENT.search(text[:60])]


def prepare(corpus: Corpus) -> tuple[Split, Split]:
    """The rows for the kind of event, and those for its victims."""
    labelled = list(labelled_events(corpus))
    real, valid = ([event for event, held in labelled if held == wanted] for wanted in (False, True))
    names = name_lists(corpus, real)
    written = [filled(*row, names) for row in read_written("event", copies=6, variants=50)]
    named = [event for event in real if event.victims]
    copies = [random.choice([headline, lambda same: same])(renamed(event, names)) for event in named * 3]
    kinds = [*real, *map(headline, real), *sample(written, 1200), *sample(copies, 400), *uneventful(corpus)]
    with_victims = [event for event in real + written + copies if event.kind not in ("none", "roundup")]
    with_victims += sample([event for event in real + written if event.kind == "none"], 200)
    kinds_valid = [{"text": VICTIM_PROMPT + lead(event.text), "label": event.kind} for event in valid]
    victims_valid = [victim_row(event) for event in valid if event.kind not in ("none", "roundup")]
    return Split(list(map(kind_row, kinds)), kinds_valid), Split(
        list(map(victim_row, with_victims)), victims_valid
    )
