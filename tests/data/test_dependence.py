"""Groups, clocks and other dependence between rows are found, and real features are left alone."""

import re

import numpy as np
import pandas as pd
import pytest
from faults_columns import admissions
from made_up import patients, shops, windows

from helpers import SAMPLES, SHARED, needs_shared
from suffrage import Grid, read_table, write_report


def printed_figures(cli, table, *options):
    table.to_csv("t.csv", index=False)
    done = cli("fit", "t.csv", "--method", "cart", *options)
    return [(float(share), scope) for share, scope in re.findall(r"Held-out accuracy ([\d.]+)% ?(.*?) by ", done.out)]


@pytest.mark.parametrize("name", ["patient_id", "PatientID", "Subject", "machine no.", "site_id"])
def test_a_repeating_subject_is_the_group(name):
    data = read_table(patients().rename(columns={"patient_id": name}))
    assert name not in data.X
    assert data.plan.independent_rows(np.arange(600)) == 60


@pytest.mark.parametrize("name", ["patient_age", "customer_type", "status_id", "paid"])
def test_other_repeating_columns_stay_features(name):
    data = read_table(patients().rename(columns={"patient_id": name}))
    assert name in data.X
    assert data.groups is None


def test_the_start_of_an_identifier_is_a_group_only_if_rows_depend_on_it(rng):
    table = pd.read_csv(SAMPLES / "unit_in_name.csv")
    assert [found.column for found in read_table(table).dependences] == [None]
    assert len(set(read_table(table.sample(frac=1, random_state=0)).groups)) == 30
    assert read_table(table.assign(take=rng.permutation(table["take"]))).groups is None


@pytest.mark.parametrize(
    "name", ["hours_run", "cycle_number", "roster_by_birth", "paired_durations", "sorted_duration"]
)
def test_a_real_feature_is_no_clock_or_counter(name):
    data = read_table(SAMPLES / f"{name}.csv")
    assert list(data.X) == list(pd.read_csv(SAMPLES / f"{name}.csv"))[:-1]
    assert data.times is None
    assert data.dependences == []


CLOCKS = {
    "timestamp": 1_700_000_000 + 60 * np.arange(1500),
    "zeit": np.cumsum(np.random.default_rng(0).exponential(size=1500)),
    "date": pd.date_range("2020", periods=1500).strftime("%Y%m%d").astype(int),
}


@pytest.mark.parametrize("name", CLOCKS)
def test_a_clock_may_be_a_number(name):
    data = read_table(windows().assign(**{name: CLOCKS[name]}), "state")
    assert name not in data.X
    assert list(data.times) == list(range(1500))


def test_a_log_with_one_change_of_class_loses_its_uneven_clock(rng):
    when = pd.Timestamp("2025") + pd.to_timedelta(CLOCKS["zeit"], "h")
    assert "when" not in read_table(windows().assign(when=when, state=np.arange(1500) > 1000), "state").X


def test_a_time_of_day_that_comes_round_again_follows_the_file():
    assert list(read_table(SAMPLES / "day_shift.csv").times) == list(range(180))


def test_dependence_on_the_order_puts_the_cautious_figure_first(cli):
    (cautious, scope), (shuffled, _) = printed_figures(cli, windows())
    assert scope == "on new stretches of data"
    assert cautious < 65 < 85 < shuffled
    assert printed_figures(cli, windows(), "--time", "none") == [(shuffled, "")]


def test_dependence_on_a_feature_gives_known_values_first(cli):
    (known, first), (new, second) = printed_figures(cli, shops(), "--method", "rule-list")
    assert (first, second) == ("on these shops", "on new shops")
    assert new < 60 < 92 < known


def test_no_groups_gives_plain_folds(cli):
    ((plain, _),) = printed_figures(cli, patients(), "--group", "none")
    ((grouped, _),) = printed_figures(cli, patients())
    assert grouped < 80 < 95 < plain


def test_a_grid_keeps_its_protocol_and_mentions_the_dependence(store):
    (record,) = Grid("study", [windows()], ["cart"]).run(jobs=1)
    assert record.validation == "10-fold cross-validation"
    assert "neighbouring rows are alike" in write_report("study").read_text()


def test_a_copy_of_the_label_is_named(cli):
    assert "--drop result_code" in cli("fit", SAMPLES / "label_copy.csv", "--no-validate").err
    assert "gives the class away" not in cli("fit", "iris", "--no-validate").err


def test_fit_points_to_positive_when_it_misses_a_rare_class(cli, rng):
    pd.DataFrame({"x": rng.random(400), "y": np.where(rng.random(400) < 0.08, "rare", "usual")}).to_csv(
        "t.csv", index=False
    )
    assert "--positive rare" in cli("fit", "t.csv").err
    assert "--positive" not in cli("fit", "iris").err


def test_two_jobs_give_the_same_figures(cli):
    assert cli("fit", "iris", "--jobs", 2).out == cli("fit", "iris", "--jobs", 1).out


@needs_shared
def test_at_most_one_of_the_suites_tables_gets_a_second_figure():
    paths = [path for path in (SHARED / "tables").glob("*.arff") if path.stem not in ("letter", "mushroom")]
    assert len(paths) == 12
    assert sum(bool(read_table(path).dependences) for path in paths) <= 1


def test_a_second_sort_key_or_a_derived_column_is_no_sign_of_a_clock(rng):
    table = pd.DataFrame({"age": rng.integers(18, 80, 600), "income": rng.normal(size=600)})
    table = table.assign(months=12 * table.age, y=table.age > 50).sort_values(["age", "income"])
    assert list(read_table(table).X) == ["age", "income", "months"]


def test_bands_of_a_sorted_measurement_keep_it_and_give_a_second_figure(rng):
    minutes = np.sort(rng.uniform(120, 360, 600))
    data = read_table(pd.DataFrame({"minutes": minutes, "x": rng.random(600), "y": minutes // 15 % 2}))
    assert [found.column for found in data.dependences] == ["minutes"]


def test_of_two_subject_columns_the_one_that_rows_depend_on_is_the_group(rng):
    assert read_table(patients().assign(device=rng.integers(5, size=600)), "state").group_name == "patient_id"
    assert read_table(patients().assign(machine=np.arange(600) // 50), "state").group_name == "machine"


def test_a_shuffled_counter_can_put_a_log_back_in_order():
    assert read_table(windows().assign(frame=range(1500)).sample(frac=1, random_state=0), "state").times is not None


def test_the_patient_is_the_group_and_the_ward_is_a_feature():
    data = read_table(admissions())
    assert data.group_name == "patient_nbr"
    assert list(data.X) == ["ward_id", "a", "b", "c"]
    assert data.X["ward_id"].dtype == "str"


def test_a_ward_is_a_feature_even_alone_or_if_no_patient_leaves_it():
    alone = admissions(n=400).drop_duplicates("patient_nbr").drop(columns="patient_nbr")
    assert "ward_id" in read_table(alone).X
    assert read_table(patients().assign(ward_id=np.arange(600) // 50), "state").group_name == "patient_id"


def test_a_short_list_is_the_group_if_it_names_the_subjects():
    assert read_table(patients().rename(columns={"patient_id": "cow_id"})).group_name == "cow_id"


def test_one_note_names_the_other_columns_that_could_be_the_group(rng):
    table = patients().assign(device=rng.integers(5, size=600), doctor_id=rng.integers(200, size=600))
    assert any("chooses another, such as 'device', 'doctor_id'" in note for note in read_table(table, "state").notes)
