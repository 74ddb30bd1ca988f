import multiprocessing
import os
import signal
import threading
import time

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import threatsift


def test_results_equal_the_command_lines(command, examples, urls, texts):
    assert threatsift.score_urls(urls) == command("url", *urls)
    assert threatsift.score_urls(
        urls, task=["ad", "topic"], explain=True, own_domains="bücher.de"
    ) == command("url", "--task=ad,topic", "--explain", "--own-domain=bücher.de", *urls)
    assert threatsift.score_texts(texts, threshold=0.9) == command("text", "--threshold=0.9", *texts)
    assert threatsift.classify(texts, "text") == command("classify", "--model=text", *texts)
    assert threatsift.embed(urls, "url") == [
        row["embedding"] for row in command("embed", "--model=url", *urls)
    ]
    feed, inventory = examples / "feed.xml", examples / "inventory.csv"
    assert threatsift.scan_files(feed, inventory) == command("scan", feed, "--inventory", inventory)


def test_scan_takes_texts_or_rows_and_an_inventory_in_memory(examples, texts):
    inventory = pd.DataFrame({"Product": ["OpenSSH", "nginx"], "Version": ["9.6p1", None]})
    first, null, path = threatsift.scan([texts[0], None, str(examples / "feed.xml")], inventory)
    assert (first["assets"][0]["status"], null, path["text"]) == (
        "affected",
        None,
        str(examples / "feed.xml"),
    )
    rows = threatsift.scan(pd.DataFrame({"text": [texts[0], None], "title": ["Patch now", "Empty"]}))
    assert (rows[0]["title"], rows[0]["text"], rows[1]) == ("Patch now", f"Patch now\n{texts[0]}", None)


@pytest.mark.parametrize(
    "column",
    [
        list,
        iter,
        pd.Series,
        lambda items: pd.Series(items, dtype="string", index=range(9, 4, -1)),
        lambda items: pd.Series(items, dtype="category"),
        lambda items: np.array(items, dtype=object),
        pa.array,
        lambda items: pa.array(items).dictionary_encode(),
        lambda items: pa.chunked_array([items[:2], items[2:]], pa.large_string()),
    ],
)
def test_nulls_stay_nulls_in_every_kind_of_column(column, urls):
    first, second, empty = threatsift.score_urls([*urls[:2], ""])
    assert threatsift.score_urls(column([None, urls[0], None, urls[1], ""])) == [
        None,
        first,
        None,
        second,
        empty,
    ]


def test_order_holds_across_batches_and_half_an_emoji_loses_nothing():
    urls = [f"10.0.0.1/{number}/{'x' * 300}" for number in range(2000)]
    assert [result["input"] for result in threatsift.score_urls(urls, threads=1)] == urls
    assert threatsift.score_texts(["Ransomware hits a hospital \ud83d"])[0]["relevant"]
    assert threatsift.score_texts([]) == threatsift.scan([], inventory=[]) == []


def test_mistakes_raise_proper_exceptions(tmp_path):
    for inputs in ["one.example", [1], pd.DataFrame({"url": ["a.example"]})]:
        with pytest.raises(TypeError):
            threatsift.score_urls(inputs)
    with pytest.raises(threatsift.Error, match="9.10"):
        threatsift.scan(["a"], pd.DataFrame({"product": ["OpenSSH"], "version": [9.10]}))
    with pytest.raises(threatsift.Error, match="only: body"):
        threatsift.scan([{"body": "a"}])
    with pytest.raises(FileNotFoundError):
        threatsift.classify(["a"], "./lost")
    with pytest.raises(FileNotFoundError):
        threatsift.pretrain(["lost.txt", "gone.txt"], tmp_path / "model")
    with pytest.raises(FileNotFoundError):
        threatsift.score_texts(["a"], model=tmp_path / "lost")
    with pytest.raises(threatsift.Error, match="config.json"):
        threatsift.score_urls(["a.example"], model=tmp_path)
    with pytest.raises(ValueError, match="spam"):
        threatsift.score_urls(["a.example"], task="spam")
    with pytest.raises(threatsift.Error, match="--features cuda"):
        threatsift.use_device("cuda")
    (tmp_path / "rows.jsonl").write_text('{"text": "One"}\n{"text": broken\n{"text": "Two"}\n')
    with pytest.warns(UserWarning, match="line 2"):
        assert len(threatsift.scan_files(tmp_path / "rows.jsonl")) == 2


def test_other_threads_run_meanwhile_and_ctrl_c_stops_a_long_call(texts):
    # The timer can fire only if the call lets go of the GIL.
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    start = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        threatsift.score_texts(texts[:1] * 2_000_000, threads=1)
    assert time.monotonic() - start < 60


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_forked_process_scores_too(urls):
    expected = threatsift.score_urls(urls * 30)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(threatsift.score_urls, [urls * 30]).get(60) == expected
