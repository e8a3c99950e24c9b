"""Which of a study's runs the store lacks, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

from suffrage.errors import UserError, listed
from suffrage.experiments.evaluation.runs import Run
from suffrage.experiments.execution.identity import learner_of, run_key
from suffrage.experiments.tracking.records import CODE, KEY, LEARNER, LOGGED_MODEL, POSITION, Record, in_order
from suffrage.experiments.user_modules import code_files, read_source
from suffrage.experiments.versions import package_versions, versions

NEW = "it is new"


@dataclass(frozen=True)
class Wanted:
    run: Run
    tags: dict[str, str]


def by_key(runs: Sequence[Run]) -> dict[str, Wanted]:
    """Runs that differ only in what they are called are one run."""

    def who(run: Run) -> tuple[object, ...]:
        return id(run.competitor), run.positive, type(run.protocol)

    examples = {who(run): run for run in runs}
    learners = {one: learner_of(run) for one, run in examples.items()}
    read_source.cache_clear()
    for run in examples.values():  # which reads the files as they are now, when their identity is taken
        code_files((run.competitor, run.protocol))
    positions = {one: str(at) for at, one in enumerate(dict.fromkeys(id(run.competitor) for run in runs))}
    wanted: dict[str, Wanted] = {}
    keys_by_name: dict[tuple[str, ...], str] = {}
    for run in runs:
        key = run_key(run, learner := learners[who(run)])
        if keys_by_name.setdefault((run.name, *map(str, run.positive)), key) != key:
            raise UserError(f"two different competitors are called {run.competitor.label!r}; give each a `label`")
        tags = {KEY: key, LEARNER: learner.whole, CODE: learner.code, POSITION: positions[id(run.competitor)]}
        wanted.setdefault(key, Wanted(run, tags))
    return wanted


def plan(wanted: dict[str, Wanted], records: Sequence[Record]) -> tuple[dict[str, Record], dict[str, str]]:
    """Give by key the stored runs that will serve, and for each of the others the reason."""
    same: dict[str, list[Record]] = {}
    for record in (ordered := in_order(records)):
        same.setdefault(record.tags[KEY], []).append(record)
    finished = [record for record in ordered if record.params and record.finished]
    namesakes = {(r.dataset, r.competitor, r.protocol, r.seed): r for r in finished}
    same_learner = {(r.dataset, r.tags[LEARNER], r.protocol, r.seed): r for r in finished}  # whatever its label was
    done, reasons = {}, {}
    for key, item in wanted.items():
        run = item.run
        faults = {_fault(record, run): record for record in same.get(key, [])}
        if "" in faults:
            done[key] = faults[""]
        elif faults:
            reasons[key] = list(faults)[-1]
        else:
            earlier = same_learner.get((run.data.name, item.tags[LEARNER], run.protocol.label, run.seed))
            earlier = earlier or namesakes.get((run.data.name, run.label, run.protocol.label, run.seed))
            reasons[key] = _change(earlier, item) if earlier else NEW
    return done, reasons


def _fault(record: Record, run: Run) -> str:
    """Why a stored run will not serve, or nothing."""
    if not record.finished:
        return "it failed" if record.status == "FAILED" else "it was stopped before its end"
    if lost := record.lost():
        return f"it has lost {listed(lost)}"
    return "it has no logged model" if run.log_model and LOGGED_MODEL not in record.tags else ""


def _change(earlier: Record, item: Wanted) -> str:
    installed = versions() | package_versions(item.run.estimator())
    libraries = installed.keys() - {"source", "suffrage"}
    changes = {
        "its data": earlier.params["data_digest"] != item.run.rows.digest,
        "suffrage's code for it": earlier.tags.get(CODE) != item.tags[CODE],
    }
    for name in sorted(libraries):
        changes[f"the version of {name}"] = earlier.tags.get(f"version.{name}") != installed[name]
    changed = [what for what, differs in changes.items() if differs]
    return f"{' and '.join(changed) or 'your code or its settings'} changed"
