"""Builds an archive and a wheel for each target, and their checksums, in `dist/`.

    pip install -r scripts/release-requirements.txt
    rustup target add aarch64-unknown-linux-gnu x86_64-pc-windows-gnu
    python scripts/release.py [TARGET...]

Linux and Windows are cross-built on Linux. The targets of macOS need a Mac.
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
DIST = ROOT / "dist"
TARGETS = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu", "x86_64-pc-windows-gnu"]
# That of CentOS 7, and the oldest that Rust supports.
GLIBC = "2.17"
ZIGBUILD = shutil.which("cargo-zigbuild") or "cargo-zigbuild"
CONTENTS = [
    "README.md",
    "CHANGELOG.md",
    "CONTRIBUTING.md",
    "SECURITY.md",
    "LICENSE-APACHE",
    "LICENSE-MIT",
    "models/*.md",
    "docs",
    "examples",
]
LICENCE_FILES = ("license", "licence", "copying", "notice", "unlicense")


def run(*command: str, **variables: str) -> None:
    subprocess.run(command, cwd=ROOT, check=True, env=os.environ | variables)


def output_of(*command: str) -> str:
    return subprocess.check_output(command, cwd=ROOT, encoding="utf-8")


def build(target: str) -> None:
    """Builds the binary and the wheel with the same features and linker, so that they share every library."""
    cargo = ["cargo", "zigbuild", "--target", target]
    maturin = ["maturin", "build", "--release", "--target", target, "--out", str(DIST)]
    variables = {}
    if "linux" in target:
        cargo[-1] += f".{GLIBC}"
        maturin += ["--zig", "--compatibility", f"manylinux_{GLIBC.replace('.', '_')}"]
    elif "windows" in target:
        # With `--zig`, maturin exports a wrong name for a module within a package, and rebuilds every library.
        variables["CARGO"] = ZIGBUILD
        maturin += ["--", f"-Clink-arg={ROOT / 'crates/python/exports.def'}"]
    else:
        cargo[1] = "build"
    packages = ["-p", "threatsift", "-p", "threatsift-python", "--features", "threatsift-python/extension"]
    run(*cargo, "--release", "--locked", "--bin", "threatsift", *packages)
    run(*maturin, **variables)


def library_licences(target: str, packages: list[dict[str, Any]]) -> str:
    """The notices of the libraries in the binary, which most of their licences ask to be passed on."""
    tree = output_of(
        "cargo", "tree", "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none"
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    users_of: dict[str, list[str]] = {}
    for package in packages:
        if not package["source"] or (package["name"], f"v{package['version']}") not in linked:
            continue
        files = sorted(Path(package["manifest_path"]).parent.iterdir())
        files = [file for file in files if file.is_file() and file.name.lower().startswith(LICENCE_FILES)]
        texts = [file.read_text(encoding="utf-8", errors="replace") for file in files]
        for text in texts or [f"Licensed under {package['license']}: {package['repository']}"]:
            users_of.setdefault(text.strip(), []).append(f"{package['name']} {package['version']}")
    return "".join(f"==== {', '.join(users)}\n\n{text}\n\n" for text, users in users_of.items())


def pack(target: str, binary: Path, name: str, licences: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, name)
        for file in output_of("git", "ls-files", *CONTENTS).splitlines():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / file, folder / file)
        shutil.copy(binary, folder)
        shutil.copy(licences, folder)
        shutil.make_archive(str(DIST / name), "zip" if "windows" in target else "gztar", scratch, name)


def write_checksums() -> None:
    files = sorted(DIST.glob("threatsift-*"))
    lines = [f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n" for file in files]
    (DIST / "SHA256SUMS").write_text("".join(lines))


def main() -> None:
    # maturin then links through the same wrapper as cargo-zigbuild, and so rebuilds nothing.
    os.environ["CARGO_BIN_EXE_cargo-zigbuild"] = ZIGBUILD  # noqa: SIM112
    metadata = json.loads(output_of("cargo", "metadata", "--locked", "--format-version", "1"))
    version = next(it["version"] for it in metadata["packages"] if it["name"] == "threatsift")
    # In the package's folder, so that the wheel holds it too.
    licences = ROOT / "python/threatsift/LICENSE-LIBRARIES.txt"
    try:
        for target in sys.argv[1:] or TARGETS:
            licences.write_text(library_licences(target, metadata["packages"]), encoding="utf-8")
            build(target)
            file = "threatsift.exe" if "windows" in target else "threatsift"
            binary = Path(metadata["target_directory"], target, "release", file)
            pack(target, binary, f"threatsift-{version}-{target}", licences)
    finally:
        licences.unlink(missing_ok=True)
    write_checksums()


if __name__ == "__main__":
    main()
