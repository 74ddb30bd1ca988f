"""The inputs of `interfaces.py`.

The URLs are unlabelled ones, the texts are later news, and the mails are real. Each PDF or Word file holds ten of
those texts. An inventory repeats the benchmark week's under other owners, so that every row is an asset of its own.
"""

import csv
import random
import sys
import textwrap
import zipfile
import zlib
from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path
from xml.sax.saxutils import escape

from links_quality import read
from links_speed import unlabelled_urls, write_log
from text_data import read_split, sample, write_rows

sys.path.append(str(Path(__file__).parent.parent / "tools"))

from mails import read_mails

FILE_FEATURES = {"mail": "eml", "pdf": "pdf", "docx": "docx"}
DESK_FEATURES = ["import", "plan", "brief", "affected"]
TEXTS_IN_A_FILE = 10
LINES_ON_A_PAGE = 50
COLUMNS = ["vendor", "product", "version", "purl", "platform", "owner"]
WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


@dataclass
class Inputs:
    data: Path
    folder: Path

    @cached_property
    def urls(self) -> list[str]:
        return unlabelled_urls(self.data, 200_000)

    @cached_property
    def texts(self) -> list[str]:
        return [row["text"] for row in sample(read_split(self.data, "test-news"), 4000)]

    @cached_property
    def mails(self) -> list[bytes]:
        mails = [mail.raw for mail in read_mails(self.data)]
        random.Random(1).shuffle(mails)
        return mails

    def write(self, feature: str, size: int) -> Path:
        path = self.folder / f"{feature}-{size}"
        if feature in DESK_FEATURES:
            return write_inventory(
                self.folder / f"inventory-{size}.csv", size, self.data / "week/inventory.csv"
            )
        if feature in FILE_FEATURES:
            path.mkdir(exist_ok=True)
            for number in range(size):
                self.write_file(path / f"{number:04}.{FILE_FEATURES[feature]}", number)
            return path
        if feature == "sweep":
            return write_log(path.with_suffix(".log"), size, self.data, self.urls)
        if feature == "train":
            return write_rows(
                path.with_suffix(".jsonl"), sample(read(self.data / "urls/phishstorm.train.csv.zst"), size)
            )
        strings = self.urls if feature in ("url", "calibrate") else self.texts
        return write_rows(path.with_suffix(".jsonl"), strings[:size])  # type: ignore[arg-type]

    def write_file(self, path: Path, number: int) -> None:
        if path.suffix == ".eml":
            path.write_bytes(self.mails[number % len(self.mails)])
            return
        texts = self.texts[number * TEXTS_IN_A_FILE :][:TEXTS_IN_A_FILE]
        paragraphs = [" ".join(text.encode("ascii", "ignore").decode().split()) for text in texts]
        (write_pdf if path.suffix == ".pdf" else write_docx)(path, paragraphs)


def write_inventory(path: Path, size: int, original: Path) -> Path:
    with original.open(newline="") as file:
        rows = list(csv.DictReader(file))
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, extrasaction="ignore")
        writer.writeheader()
        for number, row in enumerate(islice(cycle(rows), size)):
            writer.writerow(row | {"owner": f"{row['owner']} {number // len(rows) + 1}"})
    return path


def write_docx(path: Path, paragraphs: list[str]) -> None:
    body = "".join(f"<w:p><w:r><w:t>{escape(paragraph)}</w:t></w:r></w:p>" for paragraph in paragraphs)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr(
            "word/document.xml", f'<w:document xmlns:w="{WORD}"><w:body>{body}</w:body></w:document>'
        )


def write_pdf(path: Path, paragraphs: list[str]) -> None:
    lines = [line for paragraph in paragraphs for line in [*textwrap.wrap(paragraph, 90), ""]]
    pages = [lines[at : at + LINES_ON_A_PAGE] for at in range(0, len(lines), LINES_ON_A_PAGE)]
    # Objects 1 to 3 are the catalogue, the list of pages and the font. Each page and its content follow.
    kids = " ".join(f"{4 + 2 * page} 0 R" for page in range(len(pages)))
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>".encode(),
        b"<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for page in pages:
        shown = " ".join(f"<{line.encode().hex()}> Tj T*" for line in page)
        content = zlib.compress(f"BT /F1 11 Tf 14 TL 50 750 Td {shown} ET".encode())
        resources = "/Resources << /Font << /F1 3 0 R >> >>"
        objects.append(
            f"<< /Type /Page /Parent 2 0 R {resources} /Contents {len(objects) + 2} 0 R >>".encode()
        )
        objects.append(
            b"<< /Length %d /Filter /FlateDecode >>\nstream\n%s\nendstream" % (len(content), content)
        )
    pdf, index = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(pdf)
        pdf += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    trailer = b"trailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n" % (len(objects) + 1, len(pdf))
    path.write_bytes(pdf + index + trailer)
