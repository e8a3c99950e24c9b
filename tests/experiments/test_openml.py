"""OpenML is a stand-in on loopback, and scikit-learn's addresses point at it throughout."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from sklearn.datasets import _openml

from suffrage.errors import UserError
from suffrage.experiments.studies.sources import read_source

ROWS = "".join(f"{'worn' if i % 2 else 'ok'},{50.5 + i * 7 % 23 + 40 * (i % 2)},{i % 3 + 1}\n" for i in range(30))
ARFF = (
    f"@relation plant\n@attribute state {{ok,worn}}\n@attribute heat numeric\n@attribute line {{1,2,3}}\n@data\n{ROWS}"
)
KINDS = {"state": "nominal", "heat": "numeric", "line": "nominal"}


def pages(address):
    description = {"id": "7", "name": "plant", "version": "1", "status": "active", "format": "ARFF", "description": ""}
    description |= {"url": f"{address}/plant.arff", "md5_checksum": hashlib.md5(ARFF.encode()).hexdigest()}
    usual = {"is_ignore": "false", "is_row_identifier": "false", "number_of_missing_values": "0"}
    features = [
        {"index": str(i), "name": name, "data_type": kind, "is_target": str(name == "state").lower(), **usual}
        for i, (name, kind) in enumerate(KINDS.items())
    ]
    return {
        "/info/7": json.dumps({"data_set_description": description}),
        "/features/7": json.dumps({"data_features": {"feature": features}}),
        "/qualities/7": json.dumps({"data_qualities": {"quality": []}}),
        "/plant.arff": ARFF,
    }


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path)
        self.send_response(200 if page else 412)
        self.end_headers()
        self.wfile.write((page or "").encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def disconnect(monkeypatch, tmp_path):
    server = HTTPServer(("127.0.0.1", 0), StandIn)
    server.pages = pages(address := f"http://127.0.0.1:{server.server_port}")
    for name in ("info", "features", "qualities"):
        monkeypatch.setattr(_openml, f"_DATA_{name.upper()}", f"{address}/{name}/{{}}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path / "cache"))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def stop():
        server.shutdown()
        server.server_close()

    stop.pages = server.pages
    yield stop
    stop()


def test_a_data_set_has_openmls_target_and_types_and_is_cached(disconnect):
    data = read_source("openml:7")
    assert data.y.name == "state"
    assert data.X["heat"].tolist()[:3] == [50.5, 97.5, 64.5]
    assert data.X["line"].dtype.kind == "O"
    assert read_source("openml:7", target="line").y.name == "line"
    disconnect()
    assert read_source("openml:7").digest == data.digest


def test_a_grid_in_another_folder_names_it(cli):
    Path("studies").mkdir()
    Path("studies/a.toml").write_text('datasets = ["openml:7"]\nmethods = ["cart"]\nprotocols = ["split"]')
    (record,) = json.loads(cli("grid", "studies/a.toml", "--jobs", 1, "--json").out)
    assert (record["dataset"], record["accuracy"]) == ("openml:7", 1.0)


def test_with_no_network_one_line_says_so(cli, disconnect):
    disconnect()
    answer = cli("compare", "openml:7")
    assert answer.status == 2
    assert answer.err == "error: openml:7: OpenML cannot be reached, and it is not in the cache; check the network\n"


@pytest.mark.parametrize(("source", "message"), [("openml:iris", "by its number"), ("openml:8", "data_id 8 not found")])
def test_a_wrong_id_is_refused(source, message):
    with pytest.raises(UserError, match=message):
        read_source(source)


def test_a_named_target_spares_the_checks_of_openmls_own(disconnect):
    disconnect.pages["/features/7"] = disconnect.pages["/features/7"].replace('values": "0"', 'values": "1"')
    assert read_source("openml:7", target="line").y.name == "line"


@pytest.mark.parametrize("damage", [("ok,50.5", "odd,50.5"), ("50.5,1", "50.5"), ("numeric", "date"), ("50.5", "x")])
def test_a_file_that_cannot_be_parsed_is_refused(disconnect, damage):
    served, arff = disconnect.pages, ARFF.replace(*damage)
    served["/plant.arff"] = arff
    served["/info/7"] = served["/info/7"].replace(*(hashlib.md5(text.encode()).hexdigest() for text in (ARFF, arff)))
    with pytest.raises(UserError, match="download its ARFF file"):
        read_source("openml:7")


def test_a_sparse_data_set_gets_advice_that_can_be_followed(disconnect):
    disconnect.pages["/info/7"] = disconnect.pages["/info/7"].replace('"ARFF"', '"Sparse_ARFF"')
    with pytest.raises(UserError, match=r"\(the data set is sparse\)"):
        read_source("openml:7")
