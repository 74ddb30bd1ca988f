import logging
import os
import signal

import pandas as pd
import pytest
import threatsift

TINY = {"size": "tiny", "layers": 1, "vocabulary": 200, "learning_rate": 0.002}
ROWS = pd.DataFrame(
    [
        {"text": f"the {word} {n}", "label": label}
        for n in range(48)
        for word, label in [("worm", 1), ("quiz", 0)]
    ]
)


def test_a_dataframe_trains_the_model_that_the_command_line_does(command, tmp_path):
    ROWS.to_csv(tmp_path / "label.csv", index=False)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in TINY.items()]
    expected = command(
        "train", "--data", tmp_path / "label.csv", "--out", tmp_path / "a", "--epochs=4", *flags
    )
    assert (
        threatsift.train(ROWS, tmp_path / "b", epochs=4, ngrams=False, strip_markup=False, **TINY) == expected
    )
    assert (tmp_path / "a/model.safetensors").read_bytes() == (tmp_path / "b/model.safetensors").read_bytes()
    assert threatsift.evaluate(ROWS, tmp_path / "b")["accuracy"] == 1
    assert threatsift.score_texts(["the worm 3"], model=tmp_path / "b")[0]["relevant"]

    threatsift.train(ROWS.assign(label=1 - ROWS.label), tmp_path / "b", epochs=4, **TINY)
    assert not threatsift.score_texts(["the worm 3"], model=tmp_path / "b")[0]["relevant"]


def test_bad_flags_and_rows_are_named(tmp_path):
    with pytest.raises(TypeError, match="epoks"):
        threatsift.train(ROWS, tmp_path / "m", epoks=False)
    with pytest.raises(threatsift.Error, match="--epochs"):
        threatsift.train(ROWS, tmp_path / "m", epochs=0)
    with pytest.warns(UserWarning, match="line 97"):
        rows = pd.DataFrame([*ROWS.to_dict("records"), {"text": "no label"}])
        assert threatsift.train(rows, tmp_path / "m", epochs=1, **TINY)[0]["classes"] == ["0", "1"]


def test_ctrl_c_leaves_a_checkpoint_that_the_same_call_resumes(tmp_path, caplog):
    def pretrain():
        threatsift.pretrain(ROWS.text, tmp_path / "m", steps=200, batch=2, objectives="mlm", **TINY)

    class Interrupter(logging.Handler):
        def emit(self, record):
            logger.removeHandler(self)
            os.kill(os.getpid(), signal.SIGINT)

    logger = logging.getLogger("threatsift")
    caplog.set_level(logging.INFO)
    logger.addHandler(Interrupter())
    with pytest.raises(KeyboardInterrupt):
        pretrain()
    assert (tmp_path / "m.checkpoint").exists() and not (tmp_path / "m").exists()
    pretrain()
    assert "resuming from step" in caplog.text and len(threatsift.embed(["a"], tmp_path / "m")[0]) == 128
