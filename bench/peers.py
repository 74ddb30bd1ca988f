"""The peers of the verdicts on text, links and mail, on the very rows that the quality benchmarks use.

Every peer runs offline. They need `pip install fraudurl==1.0.1 scikit-learn`, and Debian's `spamassassin`.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from links_quality import percent, read
from mail_quality import ALARMS, AUTHENTICATION, Mail, read_mails
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score, roc_curve
from sklearn.pipeline import Pipeline, make_pipeline
from text_data import Row, is_security, print_table, read_split, run

Table = Iterator[list[object]]
# Both classes of the corpus have lost these headers, or their signatures. The rules would flag that loss.
RULES_ON_LOST_HEADERS = [
    *("MISSING_MID", "MISSING_DATE", "MISSING_FROM", "MISSING_HEADERS", "MISSING_SUBJECT", "NO_RECEIVED"),
    *("NO_RELAYS", "NO_HEADERS_MESSAGE", "DKIM_INVALID", "DKIM_SIGNED"),
]


def tf_idf(analyzer: str, sizes: tuple[int, int]) -> Pipeline:
    counts = HashingVectorizer(analyzer=analyzer, ngram_range=sizes, alternate_sign=False, norm=None)
    classifier = LogisticRegression(C=10, solver="liblinear", dual=True, random_state=0)
    return make_pipeline(counts, TfidfTransformer(sublinear_tf=True), classifier)


def text(given: argparse.Namespace, _: Path) -> Table:
    """TF-IDF of words and word pairs, trained on all of filter.train."""
    train = read_split(given.data, "train")
    model = tf_idf("word", (1, 2)).fit([row["text"] for row in train], list(map(is_security, train)))
    yield ["Set", "Rows", "TF-IDF: AUC", "Accuracy", "F1"]
    for split in ("test", "test-news", "test-long", "test-titles"):
        rows = read_split(given.data, split)
        labels = list(map(is_security, rows))
        scores = model.predict_proba([row["text"] for row in rows])[:, 1]
        kept = scores >= 0.5
        figures = roc_auc_score(labels, scores), accuracy_score(labels, kept), f1_score(labels, kept)
        yield [split, len(rows), *map(float, figures)]


def published(given: argparse.Namespace, _: Path) -> Table:
    """TF-IDF of runs of 3 to 5 characters, trained and tested on each of two published sets of URLs."""

    def examples(name: str) -> tuple[list[str], list[str]]:
        rows = read(given.data / "urls" / f"{name}.csv.zst")
        # threatsift leaves these parts out too, since they only show which feed a URL came from.
        urls = [re.sub(r"^(\w+://)?(www\.)?|/$", "", row["url"]) for row in rows]
        return urls, [row["label"] for row in rows]

    yield ["Set", "TF-IDF: accuracy"]
    for name in ("ebbu2017", "phishstorm"):
        model = tf_idf("char", (3, 5)).fit(*examples(f"{name}.train"))
        yield [name, f"{100 * model.score(*examples(f'{name}.test')):.2f}"]


def fraudurl(urls: list[str], folder: Path) -> list[Row]:
    """Its answers, under threatsift's names: FRAUD is `phishing`, and REVIEW is `suspicious`."""
    with (folder / "urls.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "url"), *enumerate(urls)])
    command = [str(Path(sys.executable).with_name("fraudurl")), str(folder / "urls.csv"), "--quiet"]
    options = ["--url-column", "url", "--workers", "1", "--format", "json", "-o", "-"]
    results = map(json.loads, subprocess.check_output([*command, *options]).splitlines())
    names = {"FRAUD": "phishing", "REVIEW": "suspicious"}
    return [{"score": it["fraud_probability"], "verdict": names.get(it["fraud_verdict"])} for it in results]


def alarms(verdicts: list[str]) -> list[str]:
    return [percent([verdict in ALARMS[:count] for verdict in verdicts]) for count in (1, 2)]


def links(given: argparse.Namespace, folder: Path) -> Table:
    calls = ["Phishing called `phishing`", "or `suspicious`", "Legit called `phishing`", "or `suspicious`"]
    yield ["File", "URLs", "fraudurl: TPR at 1% FPR", "TPR at 0.1% FPR", *calls]
    for name in ("phishing.test", "phishing.test-2026", "phishing.test-hard-legit"):
        rows = read(given.data / "urls" / f"{name}.csv.zst")
        bad = np.array([row["label"] == "phishing" for row in rows])
        results = fraudurl([row["url"] for row in rows], folder)
        detection = ["", ""]
        if bad.any():
            scores = [result["score"] or 0 for result in results]
            false_rate, true_rate, _ = roc_curve(bad, scores, drop_intermediate=False)
            detection = [f"{100 * true_rate[false_rate <= rate].max():.2f}" for rate in (0.01, 0.001)]
        verdicts = np.array([result["verdict"] for result in results])
        yield [name, len(rows), *detection, *alarms(list(verdicts[bad])), *alarms(list(verdicts[~bad]))]


def spamassassin(mails: Path) -> list[str]:
    """Its local rules alone: no network, no DNS and no Bayes. It calls a mail spam from 5 points."""
    settings = ["use_bayes 0", "dns_available no", "report_safe 0", "add_header all Points _SCORE_"]
    settings += [f"score {rule} 0" for rule in RULES_ON_LOST_HEADERS]
    command = ["spamassassin", "--local", "--nocreate-prefs", *(f"--cf={line}" for line in settings)]
    output = subprocess.check_output([*command, str(mails)])
    points = map(float, re.findall(rb"^X-Spam-Points: (\S+)", output, re.M))
    return ["phishing" if score >= 5 else "suspicious" if score >= 3 else "" for score in points]


def failed_authentication(raw: bytes) -> str:
    """A failure of DMARC counts as `phishing`, and one of SPF or DKIM as `suspicious`."""
    results = b"".join(AUTHENTICATION.findall(raw)).lower()
    if b"dmarc=fail" in results:
        return "phishing"
    return "suspicious" if re.search(rb"(spf|dkim)=(soft)?fail", results) else ""


def worst_links(binary: Path, mails: Path, folder: Path) -> list[str]:
    """fraudurl's worst verdict on the links that threatsift finds in each mail."""
    results = run(binary, "--home", folder / "no-desk", "scan", mails).results
    urls_of = [{link["url"] for link in result["links"] if link["url"]} for result in results]
    urls = sorted(set().union(*urls_of))
    verdict_of = {url: it["verdict"] for url, it in zip(urls, fraudurl(urls, folder), strict=True)}
    found = ({verdict_of[url] for url in own} for own in urls_of)
    return [next((alarm for alarm in ALARMS if alarm in own), "") for own in found]


def mail(given: argparse.Namespace, folder: Path) -> Table:
    groups: dict[tuple[str, str], list[Mail]] = defaultdict(list)
    for one in read_mails(given.data):
        if one.part != "train":
            groups[one.label, one.part].append(one)
    yield ["Mails", "Part", "Count", "Judged by", "Called `phishing`", "or `suspicious`"]
    for (label, part), mails in sorted(groups.items()):
        files = folder / f"{label}-{part}"
        files.mkdir()
        for one in mails:
            (files / f"{one.name}.eml").write_bytes(one.raw)
        judged = {
            "failed authentication": [failed_authentication(one.raw) for one in mails],
            "fraudurl, on its links": worst_links(given.binary, files, folder),
            "SpamAssassin": spamassassin(files),
        }
        for judge, verdicts in judged.items():
            assert len(verdicts) == len(mails), f"{judge} did not judge every mail"
            yield [label, part, len(mails), judge, *alarms(verdicts)]


def main() -> None:
    jobs = {job.__name__: job for job in (text, published, links, mail)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("data", type=Path, help="the folder that holds text/, urls/ and mail/")
    parser.add_argument("jobs", nargs="+", choices=jobs)
    given = parser.parse_args()
    for name in given.jobs:
        with tempfile.TemporaryDirectory() as folder:
            table = jobs[name](given, Path(folder))
            print_table(list(map(str, next(table))), table)


if __name__ == "__main__":
    main()
