"""The mail corpus, split by sender so that no sender is both learnt from and measured on."""

import email
import email.policy
import email.utils
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from email.message import EmailMessage
from pathlib import Path

import zstandard


@dataclass
class Mail:
    name: str
    label: str
    raw: bytes

    @property
    def sender(self) -> str:
        """A legitimate mail's organisation, from its file's name; else the domain in `From`."""
        if self.label == "legit":
            return self.name.partition("-")[2].rpartition("-")[0]
        address = email.utils.parseaddr(str(email.message_from_bytes(self.raw).get("From", "")))[1]
        return address.rpartition("@")[2].lower()

    @property
    def part(self) -> str:
        """`pot` is not free for commercial use, so it is only ever measured on."""
        if self.name.startswith("pot-"):
            return "pot"
        return "test" if zlib.crc32(self.sender.encode()) % 5 < 2 else "train"

    def bodies(self) -> str:
        message = email.message_from_bytes(self.raw, EmailMessage, policy=email.policy.compat32)
        parts = (part for part in message.walk() if part.get_content_maintype() == "text")
        payloads = (part.get_payload(decode=True) for part in parts)
        return "\n".join(data.decode(errors="replace") for data in payloads if isinstance(data, bytes))


def read_mails(data: Path) -> Iterator[Mail]:
    with (
        zstandard.open(data / "mail/valid.tar.zst") as file,
        tarfile.open(fileobj=file, mode="r|") as archive,
    ):
        for member in archive:
            if content := archive.extractfile(member):
                path = Path(member.name)
                yield Mail(path.stem, path.parent.name, content.read())
