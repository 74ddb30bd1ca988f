"""Derives the compressed tables of this folder, and windows.txt.

Usage: python derive.py DATA_DIR (needs the zstd command). README.md says what DATA_DIR must hold.
"""

import json
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
WORD = re.compile(r"(?<![\w./@-])[A-Za-z]{2,}(?![\w/@-]|\.\w)")
NAME_WORD = re.compile(r"(?:[^\W_]|(?<=\d)\.(?=\d))+(?:\+\+)?|(?<=\b\w)#")
ORDINARY_SOURCES = (
    "news_general",
    "news_other",
    "reddit2013_general",
    "reddit2013_other",
    "se_titles_general",
)
# The counts miss these dictionary words, and take these names for words.
ALSO_EVERYDAY = set(
    ["zoom", "slack", "notion", "curl", "bash", "squid", "vault", "outlook", "excel", "nexus", "cacti"]
)
NEVER_EVERYDAY = set(
    ["firefox", "ffmpeg", "magento", "linux", "wordpress", "android", "ubuntu", "microsoft", "google"]
)
LIBRARY_ECOSYSTEMS = {"npm", "pypi", "gem", "cargo", "composer", "nuget", "maven", "golang", "hex", "pub"}
SYFT_ECOSYSTEMS = {
    "npm": "npm",
    "pypi": "pypi",
    "rubygems": "gem",
    "rust_crates": "cargo",
    "go_modules": "golang",
}
# Devices, standards, and services that only host another product.
SKIPPED_CATEGORIES = {"device", "standard", "service"}
BANNER_FILES = {
    "http_servers",
    "ssh_banners",
    "ftp_banners",
    "smtp_banners",
    "snmp_sysdescr",
    "sip_user_agents",
}
WINDOWS = {"windows": "microsoft:windows", "windows-server": "microsoft:windows_server"}
WINDOWS_NAMES = {
    "10.0.10240": "ltsb2015",
    "10.0.14393": "ltsb2016 ltsc2016 2016ltsb",
    "10.0.17763": "ltsc2019 2019ltsc",
    "10.0.19044": "ltsc2021 2021ltsc",
    "10.0.26100": "ltsc2024 2024ltsc",
}
# Vista's build is wrong in the source, and the other is newer than it.
WINDOWS_BUILDS = {("windows", "vista"): "6.0.6002", ("windows", "11 26h2"): "10.0.26300"}


def rows(path: Path) -> Iterator[dict[str, Any]]:
    text = subprocess.run(["zstd", "-dc", path], check=True, capture_output=True).stdout
    return (json.loads(line) for line in text.splitlines())


def words(name: str) -> list[str]:
    return [word for word in NAME_WORD.findall(name.replace("\\", "").lower()) if word != "and"]


def key(name: str) -> str:
    """As `spelling::key` in the crate."""
    return "".join(words(name))


def vendor_key(vendor: str) -> str:
    return key(re.sub(r"_project$", "", vendor))


def everyday_words(data: Path) -> set[str]:
    """Words that ordinary text writes in lower case, or that CVEs of many other products use."""
    lower: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for row in rows(data / "text/filter.train.jsonl.zst"):
        if row["source"].startswith(ORDINARY_SOURCES):
            for word in set(WORD.findall(row["text"])):
                total[word.lower()] += 1
                lower[word] += word.islower()
    found = {word for word, count in lower.items() if count >= 3 and count >= 0.25 * total[word]}

    users: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows(data / "products/cves.train.jsonl.zst"):
        names = " ".join(f"{entry['vendor']} {entry['product']}" for entry in row["affected"][:5]).lower()
        for word in set(WORD.findall(row["description"])):
            if (word.islower() or word.isupper()) and word.lower() not in names:
                users[word.lower()].add(names[:12])
    found |= {word for word, products in users.items() if len(products) >= 25}
    return (found | ALSO_EVERYDAY) - NEVER_EVERYDAY


class Catalogue:
    """The dictionary's products by key, each with one spelling and its vendors."""

    def __init__(self, data: Path) -> None:
        self.spellings: dict[str, str] = {}
        self.vendors: defaultdict[str, set[str]] = defaultdict(set)
        for row in rows(data / "products/cpe-names.jsonl.zst"):
            product = re.sub(r"_firmware$", "", row["product"]).replace("\\", "").replace(" ", "_")
            name, vendor = key(product), vendor_key(row["vendor"])
            if 2 < len(name) < 48 and vendor not in ("", "na"):
                self.spellings[name] = max(self.spellings.get(name, ""), product, key=len)
                self.vendors[name].add(vendor)
        self.sizes = Counter(vendor for vendors in self.vendors.values() for vendor in vendors)

    def product_lines(self) -> Iterator[str]:
        for name, vendors in self.vendors.items():
            yield f"{name}\t{self.spellings[name]} {' '.join(sorted(vendors))}"

    def vendor_lines(self) -> Iterator[str]:
        return (f"{vendor}\t{size}" for vendor, size in self.sizes.items())


def listed_products() -> dict[str, str]:
    """The id for each name of products.txt, with and without its vendor."""
    ids = {}
    for line in (HERE / "products.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            product, names = line.split(" | ")[:2]
            ids[key(product)] = product
            for name in (name.split("=")[0] for name in names.split(", ") if not name.endswith("*")):
                ids.setdefault(vendor_key(product.split(":")[0]) + key(name), product)
                if not name.startswith("~"):
                    ids.setdefault(key(name), product)
    return ids


def identifiers(product: dict[str, Any]) -> tuple[list[tuple[str, str]], list[str]]:
    """An endoflife.date product's CPE names and package URLs."""
    values = [str(value) for identifier in product["identifiers"] for value in identifier.values()]
    matches = (re.match(r"cpe:(?:2\.3:|/)\w:([^:]+):([^:]+)", value.replace("\\", "")) for value in values)
    return [(match[1], match[2]) for match in matches if match], [
        v[4:] for v in values if v.startswith("pkg:")
    ]


def product_line(
    product: dict[str, Any], catalogue: Catalogue, everyday: set[str], listed: Iterable[str]
) -> str:
    """A line in the form of products.txt."""
    cpes, purls = identifiers(product)
    title = re.sub(r" ?\(.*?\)", "", product["title"])
    brand, _, own = title.replace("Red Hat", "RedHat").partition(" ")
    has_brand = bool(own) and catalogue.sizes[key(brand)] >= 4 and key(brand) not in everyday - {"oracle"}
    makers = sorted(catalogue.vendors.get(key(title), ()) if key(title) not in everyday else ())
    if cpes:
        vendor, name = cpes[0]
    elif has_brand:
        vendor, name = key(brand), "_".join(words(own))
    else:
        vendor, name = makers[0] if len(makers) == 1 else key(title), "_".join(words(title))
    vendors = {vendor_key(other) for other, _ in cpes} | (set() if cpes else set(makers))

    names = [title]
    if has_brand and key(brand) == vendor_key(vendor) and key(own) != "linux":
        names.append(f"~{own}" if all(word in everyday or len(word) < 4 for word in words(own)) else own)
    others = [product["id"], *product["aliases"]]
    names += [
        other
        for other in others
        if len(other) > 3 and key(other) not in everyday and key(other) not in listed
    ]
    names += [
        f"{other} {other_name}".replace("_", " ") for other, other_name in cpes[1:] if other_name == name
    ]
    spellings = {key(name): name for name in reversed(names)}
    ecosystems = {purl.split("/")[0] for purl in purls} & LIBRARY_ECOSYSTEMS
    options = {
        "by": sorted(vendors - {vendor_key(vendor)}),
        "ships": ["*"] if product["category"] == "framework" else sorted(ecosystems),
    }
    written = " ".join(f"{option}={','.join(values)}" for option, values in options.items() if values)
    return f"{vendor}:{name} | {', '.join(sorted(spellings.values()))} | {written}".rstrip(" |")


def cycles(product: dict[str, Any]) -> Iterator[str]:
    """Each release as `cycle=date`. Windows' releases are named as in windows.txt."""
    for release in product["releases"]:
        cycle = str(release["releaseCycle"]).lower().replace(" ", "-")
        date = {"false": "open", "true": "ended", "none": "open"}.get(
            str(release.get("eol")).lower(), release.get("eol")
        )
        editions = [""]
        if product["id"] in WINDOWS:
            if "iot" not in cycle:
                editions = (
                    ["/ltsc"]
                    if "lts" in cycle
                    else ["/enterprise", "/education"]
                    if cycle[-2:] == "-e"
                    else [""]
                )
                yield from (
                    f"{windows_line(cycle).replace(' ', '-')}{edition}={date}" for edition in editions
                )
        elif product["id"] in ("mssqlserver", "msexchange", "sharepoint", "office"):
            yield f"{re.sub(r'-sp[0-9]$', '', cycle)}={date}"
        else:
            yield f"{cycle}={date}"


def products_and_cycles(data: Path, catalogue: Catalogue, everyday: set[str]) -> tuple[list[str], list[str]]:
    """The products of endoflife.date that products.txt lacks, and the release cycles of all."""
    products = [
        row
        for row in rows(data / "products/endoflife.jsonl.zst")
        if row["category"] not in SKIPPED_CATEGORIES
    ]
    listed = listed_products()
    lines: dict[str, str] = {}
    ends: dict[str, str] = {}
    for product in sorted(products, key=lambda product: len(product["id"])):
        names = [
            product["title"],
            product["id"],
            *(vendor + name for vendor, name in identifiers(product)[0][:1]),
        ]
        known = next((listed[key(name)] for name in names if key(name) in listed), None)
        line = product_line(product, catalogue, everyday, listed)
        product_id = known or line.split(" | ")[0]
        if not known and product["id"].startswith("windows"):
            continue
        if not known:
            lines.setdefault(product_id, line)
        # Oracle still patches the releases of Java whose first term of support has ended.
        if product_id not in ("oracle:java_se", "oracle:openjdk"):
            ends.setdefault(product_id, f"{product_id}\t{' '.join(cycles(product))}")
    return list(lines.values()), list(ends.values())


def windows_line(release: str) -> str:
    release = re.sub(r"-(e|w|iot|lts|sac|ac|sp\d)\b", "", release).replace("-r2", "r2").replace("-", " ")
    return {"5": "xp", "6": "vista"}.get(release, release)


def windows_lines(data: Path) -> Iterator[str]:
    releases = list(rows(data / "products/identity/windows-builds.jsonl.zst"))
    today = max(release["released"] for release in releases)
    builds = {
        (row["product"], windows_line(row["release"])): row["build"] for row in releases
    } | WINDOWS_BUILDS
    supported = {
        (row["product"], windows_line(row["release"]))
        for row in releases
        if row["eol"] > today and "lts" not in row["release"]
    }
    yield "# Derived by derive.py from endoflife.date: id | release line | build | support | other names."
    yield "# A line stands before those whose names are a part of its own."
    for (product, line), build in sorted(
        builds.items(), key=lambda item: (item[0][0], item[0][1].isdigit(), item[1])
    ):
        # A build of Windows Server is named for its long-term release.
        if product == "windows" or line[:2] == "20" and line != "2004" and "h" not in line or line == "23h2":
            is_current = (product, line) in supported or line == "11 26h2"
            names = WINDOWS_NAMES.get(build, "") if product == "windows" else ""
            cells = [WINDOWS[product], line, build, "current" if is_current else "retired", names]
            yield " | ".join(cell for cell in cells if cell)


def package_lines(data: Path) -> Iterator[str]:
    """Each package whose name does not show its product, or its vendor, with the dictionary's names for it."""
    names: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows(data / "products/identity/purl2cpe.jsonl.zst"):
        for ecosystem, _, path in (purl[4:].lower().partition("/") for purl in row["purls"]):
            if ecosystem in ("deb", "rpm"):
                path = path.split("/")[-1]
            if ecosystem in LIBRARY_ECOSYSTEMS | {"deb", "rpm"}:
                path = path.replace("/", ":") if ecosystem == "maven" else path.replace("%40", "@")
                names[f"{ecosystem}/{path}"].add(f"{vendor_key(row['vendor'])}:{row['product']}")
    for row in rows(data / "products/identity/syft-cpe-index.jsonl.zst"):
        if ecosystem := SYFT_ECOSYSTEMS.get(row["ecosystem"], ""):
            parts = (cpe.replace("\\", "").split(":") for cpe in row["cpes"])
            names[f"{ecosystem}/{row['name'].lower()}"] |= {
                f"{vendor_key(part[3])}:{part[4]}" for part in parts
            }
    for package, cpes in names.items():
        package = re.sub(r"[-_.]+", "-", package) if package.startswith("pypi/") else package
        # The tables also list clients and wrappers under a product, so its name must resemble the package's.
        own = key(package.split("/", 1)[1])
        alike = [
            cpe
            for cpe in sorted(cpes)
            if own.removeprefix("lib") in key(cpe) or own.endswith(key(cpe.split(":")[1]))
        ]
        if 0 < len(alike) <= 4 and " " not in package:
            yield f"{package}\t{' '.join(alike)}"


def debian_lines(data: Path) -> Iterator[str]:
    """Each binary package with its source, if that is another, and `=` if it is numbered otherwise than that."""
    packages = list(rows(data / "products/identity/debian12-binary-source.jsonl.zst"))
    # A rebuild also changes a version, but then that of all the source's compiled packages.
    compiled = re.compile(r"lib.*\d$")
    not_rebuilt = {
        row["source"]
        for row in packages
        if not row.get("own_version") and (compiled.match(row["binary"]) or row["binary"] == row["source"])
    }
    for row in packages:
        binary, source = row["binary"], row["source"]
        if not re.search(r"-(doc|dbg|cross)$|^(librust-|libghc-|golang-.*-dev$|r-cran-)", binary):
            mark = (
                "="
                if row.get("own_version") and source in not_rebuilt and not binary.startswith("linux-")
                else ""
            )
            yield binary if source == binary else f"{binary}\t{source}{mark}"


def banner_lines(data: Path) -> Iterator[str]:
    """Each banner that names a product and its version: first letters, pattern, the version's group and the product."""
    for row in rows(data / "products/identity/recog-banners.jsonl.zst"):
        start = re.match(r"(?:\(\?i\))?\^([A-Za-z][A-Za-z0-9 ]{2,})(?![?*{])", row["pattern"])
        for part in ("service", "os"):
            cpe, group = row["params"].get(f"{part}.cpe23", ""), row["params"].get(f"{part}.version")
            is_portable = not re.search(r"\(\?<?[=!>]|\\[1-9hZ]|\{,| \| |\n|\(\?\w*[xm]", row["pattern"])
            # The general rule for a name and its version reads OpenSSH's, and keeps the distribution that it names.
            if (
                start
                and cpe
                and "openssh" not in cpe
                and isinstance(group, int)
                and is_portable
                and row["file"] in BANNER_FILES
            ):
                flags = "(?i)" if "REG_ICASE" in str(row.get("flags")) else ""
                product = ":".join(cpe.replace("\\", "").split(":")[2:4])
                yield f"{start[1].strip().lower()} | {flags}{row['pattern']} | {group} | {product}"
                break


def maven_lines(data: Path) -> Iterator[str]:
    return (
        f"{row['artifact']}\t{row['group']}"
        for row in rows(data / "products/identity/syft-maven-groups.jsonl.zst")
    )


def write(name: str, lines: Iterable[str]) -> None:
    """Sorted by bytes, which is how the crate searches them."""
    text = b"".join(sorted({f"{line}\n".encode() for line in lines}, key=lambda line: line[:-1]))
    subprocess.run(["zstd", "-19", "-qf", "-o", HERE / name], input=text, check=True)


def main() -> None:
    data = Path(sys.argv[1])
    everyday, catalogue = everyday_words(data), Catalogue(data)
    products, ends = products_and_cycles(data, catalogue, everyday)
    write("everyday.txt.zst", everyday)
    write("cpe-products.tsv.zst", catalogue.product_lines())
    write("cpe-vendors.tsv.zst", catalogue.vendor_lines())
    write("banners.txt.zst", banner_lines(data))
    write("more-products.txt.zst", products)
    write("end-of-life.tsv.zst", ends)
    write("packages.tsv.zst", package_lines(data))
    write("debian-sources.tsv.zst", debian_lines(data))
    write("maven-groups.tsv.zst", maven_lines(data))
    (HERE / "windows.txt").write_text("".join(f"{line}\n" for line in windows_lines(data)))


if __name__ == "__main__":
    main()
