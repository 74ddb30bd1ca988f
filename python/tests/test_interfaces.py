"""The command line, HTTP and Python give an input the same result."""

import json
import os
import subprocess
import urllib.request

import pytest
import threatsift

TOKEN = "a-token-for-the-tests"


@pytest.fixture
def post(binary, command, examples, tmp_path):
    command("init", "--empty")
    command("asset", "import", examples / "inventory.csv")
    serve = [binary, "--home", tmp_path, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(
        serve, env=os.environ | {"THREATSIFT_TOKEN": TOKEN}, stderr=subprocess.PIPE
    ) as server:
        address = server.stderr.readline().decode().split()[-1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def send(path, body):
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            request = urllib.request.Request(address + path, data, {"Authorization": f"Bearer {TOKEN}"})
            return json.load(direct.open(request))

        yield send
        server.terminate()


def without_file(results):
    return [{name: value for name, value in result.items() if name != "file"} for result in results]


def test_all_three_agree(command, post, examples, tmp_path, urls, texts):
    inventory = examples / "inventory.csv"
    assert command("url", *urls) == post("/v1/url", {"urls": urls}) == threatsift.score_urls(urls)
    assert command("text", *texts) == post("/v1/text", {"texts": texts}) == threatsift.score_texts(texts)

    rows = [{"title": "nginx before 1.20.1 is vulnerable to CVE-2021-23017", "text": text} for text in texts]
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    scanned = without_file(command("scan", tmp_path / "rows.jsonl"))
    assert scanned == post("/v1/scan", {"documents": rows}) == threatsift.scan(rows, inventory)
    assert "nginx" in [asset["product"] for asset in scanned[1]["assets"]]

    for file in [examples / "feed.xml", examples / "reported.eml"]:
        over_http = post(f"/v1/scan/file?name={file.name}", file.read_bytes())["results"]
        in_python = without_file(threatsift.scan_files(file, inventory))
        assert without_file(command("scan", file)) == over_http == in_python
