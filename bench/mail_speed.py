"""How many ordinary mails `threatsift scan` reads a second: the legitimate ones of the corpus, as a whole command."""

import sys
import tempfile
from pathlib import Path

from text_data import parser, print_table, run

sys.path.append(str(Path(__file__).parent.parent / "tools"))

from mails import read_mails


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--copies", type=int, default=10, help="how often each mail is read")
    options = arguments.parse_args()
    mails = [mail for mail in read_mails(options.data) if mail.label == "legit"]
    with tempfile.TemporaryDirectory() as folder:
        for mail in mails:
            Path(folder, f"{mail.name}.eml").write_bytes(mail.raw)
        cost = run(options.binary, "scan", *[folder] * options.copies)
    count = len(mails) * options.copies
    rates = [f"{count / seconds:,.0f}" for seconds in (cost.seconds, cost.cpu_seconds)]
    print_table(["Mails", "A second", "A CPU second"], [[count, *rates]])


if __name__ == "__main__":
    main()
