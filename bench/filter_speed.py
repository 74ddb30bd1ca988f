"""The built-in filter's speed, beside its own encoder in ONNX Runtime int8, on rows of filter.test.

Ours is timed as a whole command. The peer gets its batches tokenised, cut at 256 pieces and sorted by length.
"""

import tempfile
from pathlib import Path

from text_data import Cost, Row, parser, print_table, read_split, run, sample, timed, write_rows

PEER_ROWS, PEER_BATCH = 1000, 16


def time_onnx_runtime(encoder: Path, rows: list[Row], folder: Path) -> Cost:
    import onnxruntime
    import torch
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(encoder)
    pieces = tokenizer([row["text"] for row in rows], truncation=True, max_length=256)["input_ids"]
    pieces.sort(key=len)
    feeds = [
        dict(tokenizer.pad({"input_ids": pieces[first : first + PEER_BATCH]}, return_tensors="np"))
        for first in range(0, len(pieces), PEER_BATCH)
    ]
    model = AutoModelForSequenceClassification.from_pretrained(encoder, attn_implementation="eager").eval()
    exported, fused, quantised = (str(folder / f"{step}.onnx") for step in ("f32", "fused", "int8"))
    axes = {part: {0: "batch", 1: "length"} for part in feeds[0]}
    example = tuple(torch.from_numpy(part) for part in feeds[0].values())
    torch.onnx.export(model, example, exported, input_names=list(axes), dynamic_axes=axes, dynamo=False)
    sizes = {"num_heads": model.config.num_attention_heads, "hidden_size": model.config.hidden_size}
    optimize_model(exported, "bert", **sizes).save_model_to_file(fused)
    quantize_dynamic(fused, quantised, extra_options={"DefaultTensorType": 1})
    session = onnxruntime.InferenceSession(quantised)
    session.run(None, feeds[0])
    return timed(lambda: [session.run(None, feed) for feed in feeds])[1]


def line(name: str, documents: int, cost: Cost) -> list[object]:
    return [name, f"{documents / cost.seconds:,.0f}", f"{documents / cost.cpu_seconds:,.0f}"]


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--rows", type=int, default=10_000)
    options = arguments.parse_args()
    rows = sample(read_split(options.data, "test"), options.rows)
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        file = write_rows(folder / "rows.jsonl", ({"text": row["text"]} for row in rows))
        run(options.binary, "model", "export", "text", "--out", folder / "encoder")
        peer = time_onnx_runtime(folder / "encoder", rows[:PEER_ROWS], folder)
        lines = [
            line("`text`", len(rows), run(options.binary, "text", "--input", file)),
            line("`scan`", len(rows), run(options.binary, "scan", file)),
            line("Its encoder in ONNX Runtime int8", len(rows[:PEER_ROWS]), peer),
        ]
    print_table(["", "Documents a second", "Documents a CPU second"], lines)


if __name__ == "__main__":
    main()
