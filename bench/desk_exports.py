"""Reads a desk's STIX and MISP exports with the `stix2` and `pymisp` libraries, which refuse what is not valid."""

import argparse
import json
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pymisp  # type: ignore[import-not-found, unused-ignore]
import stix2  # type: ignore[import-not-found, import-untyped, unused-ignore]


def check_stix(path: Path) -> None:
    objects = stix2.parse(path.read_text(), allow_custom=False, version="2.1").objects
    ids = {each.id for each in objects}
    assert len(ids) == len(objects), "an id is repeated"
    assert all(set(each.get("object_refs", [])) <= ids for each in objects), "a reference leads nowhere"
    print("STIX:", dict(Counter(each.type for each in objects)))


def check_misp(folder: Path) -> None:
    types: Counter[str] = Counter()
    manifest = json.loads((folder / "manifest.json").read_text())
    for uuid, listed in manifest.items():
        event = pymisp.MISPEvent(strict_validation=True)
        event.load_file(folder / f"{uuid}.json")
        event.to_feed()
        assert (event.uuid, event.info) == (uuid, listed["info"])
        types.update(attribute.type for attribute in event.attributes)
    print("MISP:", len(manifest), "events;", dict(types))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("home", type=Path, help="a desk that has collected something")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for form, check in [("stix", check_stix), ("misp", check_misp)]:
            out = Path(scratch) / form
            command = [
                arguments.binary.resolve(),
                "--home",
                arguments.home,
                "export",
                form,
                "--name-assets",
                "--out",
                out,
            ]
            subprocess.run(command, check=True)
            check(out)
