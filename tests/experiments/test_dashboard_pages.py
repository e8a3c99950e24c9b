"""The pages that the dashboard's links lead to."""

from io import StringIO
from pathlib import Path
from xml.etree import ElementTree

from suffrage import Grid, write_report
from suffrage.experiments.tracking.dashboard import named_links
from suffrage.experiments.tracking.experiment import Experiment
from suffrage.experiments.tracking.pages import means_page
from suffrage.experiments.tracking.records import LABEL, POSITIVE, WANTED, Record
from suffrage.experiments.tracking.store import Store


def record(seed=0, label="cart", dataset="t", positive="", accuracy=1.0):
    params = {"dataset": dataset, "method": "cart", "protocol": "cv", "seed": str(seed)}
    return Record(
        "id", "FINISHED", params, {LABEL: label, POSITIVE: positive, WANTED: "0"}, {"accuracy": accuracy}, None
    )


def rows_of(page):
    table = ElementTree.parse(StringIO(page[page.index("<table") :]))
    return [[cell.text for cell in row] for row in table.find("tbody")]


def page_at(links, title):
    link = dict(line.rsplit(maxsplit=1) for line in links.splitlines())[title]
    (file,) = Path("mlruns").rglob(link.partition("/runs/")[2].partition("?")[0])
    return file.read_text(encoding="utf-8")


def run(*seeds):
    Grid("s", ["iris"], ["cart"], ["split"], seeds=seeds).run(jobs=1)


def test_the_means_are_of_every_run_and_names_stay_text():
    page = means_page("<i>", [record(seed, dataset="<b>", accuracy=float(seed < 100)) for seed in range(250)])
    assert rows_of(page)[0][:6] == ["<b>", "cv", "cart", "250", "40.0", "-"]
    assert "<i>" not in page


def test_a_seed_counts_once_but_a_competitor_that_aims_at_a_class_keeps_its_row():
    records = [record(0, positive="a"), record(0, positive="b"), record(1, positive="a", accuracy=0.0)]
    records += [record(0, f"rules [positive: {name}]", positive=name) for name in "ab"]
    assert [row[2:5] for row in rows_of(means_page("s", records))] == [
        ["cart", "2", "50.0"],
        ["rules [positive: a]", "1", "100.0"],
        ["rules [positive: b]", "1", "100.0"],
    ]


def test_the_means_list_2_before_16():
    records = [record(label=f"depth={depth}", dataset=f"parity:{bits}") for depth in (16, 2) for bits in (10, 3)]
    rows = rows_of(means_page("s", records))
    assert [row[0] for row in rows] == ["parity:3", "parity:3", "parity:10", "parity:10"]
    assert [row[2] for row in rows[:2]] == ["depth=2", "depth=16"]


def test_links_from_before_a_rerun_lead_to_the_current_pages(store):
    run(0)
    write_report("s")
    links = named_links(Store.find(), "s", "")
    run(0)
    assert "may be out of date" not in page_at(links, "s, report")
    run(0, 1)
    assert rows_of(page_at(links, "s, means by competitor"))[0][3] == "2"
    assert named_links(Store.find(), "s", "") == links
    assert page_at(links, "s, report").count("may be out of date") == 1
    report = write_report("s").read_text(encoding="utf-8")
    assert page_at(links, "s, report") == report
    assert named_links(Store.find(), "s", "") == links


def test_an_attachment_keeps_its_run_even_if_deleted_and_holds_only_its_last_files(store, client):
    experiment = Experiment(Store.find(), "s")
    for name in ("old.html", "new.html"):
        Path(name).write_text(name)
    experiment.attach("report", Path(), ["old.html"])
    ((_, run_id, _),) = experiment.reports()
    client.delete_run(run_id)
    experiment.attach("report", Path(), ["new.html"])
    assert experiment.reports() == [("report", run_id, "new.html")]


def test_a_page_that_cannot_be_renewed_does_not_fail_the_study(store, capsys):
    run(0)
    named_links(Store.find(), "s", "")
    (page,) = store.rglob("means.html")
    page.unlink()
    page.mkdir()
    run(0, 1)
    assert "may be out of date" in capsys.readouterr().err
