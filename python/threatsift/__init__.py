"""Tells which texts are about security, which touch the products you run, and which links are dangerous.

>>> import threatsift
>>> threatsift.score_urls(["https://www.wikipedia.org/"])[0]["verdict"]
'benign'
"""

import os as _os

from ._native import VERSION as __version__
from ._native import Error
from ._scoring import classify, embed, scan, scan_files, score_texts, score_urls, use_device
from ._training import calibrate, distill, evaluate, pretrain, train

# candle has no other switch for its own pool, whose spinning threads would fight ours for the cores.
_os.environ.setdefault("CANDLE_NUM_THREADS", "1")

__all__ = [
    "Error",
    "__version__",
    "calibrate",
    "classify",
    "distill",
    "embed",
    "evaluate",
    "pretrain",
    "scan",
    "scan_files",
    "score_texts",
    "score_urls",
    "train",
    "use_device",
]
