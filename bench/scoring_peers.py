"""A model in int8 for ONNX Runtime and for OpenVINO, each prepared as its makers advise for transformers."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

Feed = dict[str, np.ndarray]
Scorer = Callable[[list[Feed]], object]

# oneDNN's names for the older instruction sets of THREATSIFT_ISA.
OLDER_ISAS = {"avx-vnni": "AVX2_VNNI", "avx2": "AVX2"}
FOR_ONNX_RUNTIME, FOR_OPENVINO = "int8.onnx", "int8.xml"


def convert(model_folder: Path, calibration: list[Feed], folder: Path) -> None:
    """Writes both peers' models to the folder, unless they are there."""
    if (folder / FOR_OPENVINO).exists():
        return
    import nncf
    import openvino
    from onnxruntime.quantization import QuantType, quantize_dynamic
    from onnxruntime.transformers.optimizer import optimize_model

    folder.mkdir(exist_ok=True)
    model = AutoModelForSequenceClassification.from_pretrained(model_folder, attn_implementation="eager")
    exported, fused = folder / "f32.onnx", folder / "fused.onnx"
    names = list(calibration[0])
    example = tuple(torch.from_numpy(part) for part in calibration[-1].values())
    axes = {name: {0: "batch", 1: "length"} for name in names}
    torch.onnx.export(model.eval(), example, exported, input_names=names, dynamic_axes=axes, dynamo=False)

    sizes = {"num_heads": model.config.num_attention_heads, "hidden_size": model.config.hidden_size}
    optimize_model(str(exported), "bert", **sizes).save_model_to_file(str(fused))
    options = {"DefaultTensorType": 1}
    quantize_dynamic(fused, folder / FOR_ONNX_RUNTIME, weight_type=QuantType.QInt8, extra_options=options)

    graph = openvino.Core().read_model(exported)
    graph = nncf.quantize(graph, nncf.Dataset(calibration), model_type=nncf.ModelType.TRANSFORMER)
    openvino.save_model(graph, folder / FOR_OPENVINO, compress_to_fp16=False)


def scorers(folder: Path, isa: str) -> dict[str, Scorer]:
    """The peers that can be held to an instruction set. A process can ask for only one set."""
    settings: dict[str, object] = {"NUM_STREAMS": torch.get_num_threads()}
    if isa in OLDER_ISAS:
        os.environ["ONEDNN_MAX_CPU_ISA"] = OLDER_ISAS[isa]
        # Without AVX-512 there is no bf16, which OpenVINO would otherwise choose for this processor.
        settings["INFERENCE_PRECISION_HINT"] = "f32"
    import onnxruntime
    import openvino

    queue = openvino.AsyncInferQueue(openvino.Core().compile_model(folder / FOR_OPENVINO, "CPU", settings))

    def run_openvino(feeds: list[Feed]) -> None:
        for feed in feeds:
            queue.start_async(feed)
        queue.wait_all()

    if isa in OLDER_ISAS:
        return {"OpenVINO int8": run_openvino}
    session = onnxruntime.InferenceSession(folder / FOR_ONNX_RUNTIME)
    return {
        "ONNX Runtime int8": lambda feeds: [session.run(None, feed) for feed in feeds],
        "OpenVINO int8": run_openvino,
    }
