"""Running a model's exported Python, JavaScript and C on a DataFrame. Each gives the labels and the probabilities."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def by_python(model, X):
    module = {}
    exec(model.export("python"), module)
    rows = X.to_dict("records")
    return list(map(module["predict"], rows)), [list(module["predict_proba"](row).values()) for row in rows]


def _run(command, **options):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not on the PATH")
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=False, **options)


def by_javascript(model, X):
    rows = X.to_json(orient="records", date_format="iso", double_precision=15)
    script = f"{model.export('javascript')}\nconsole.log(JSON.stringify({rows}.map(model.decide)));"
    done = _run(["node"], input=script)
    assert done.returncode == 0, done.stderr
    answers = json.loads(done.stdout)
    return [answer["prediction"] for answer in answers], [answer["probabilities"] for answer in answers]


COMPILERS = {"c": ["cc", "-std=c99"], "c++": ["c++", "-x", "c++", "-std=c++11"]}


def output_of(program, language="c", flags=()):
    """What the program prints, or else the compiler's complaint."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.c").write_text(f"#include <stdio.h>\n{program}\n", encoding="utf-8")
        strict = ["-pedantic", "-Wall", "-Wextra", "-Werror"]
        built = _run([*COMPILERS[language], *strict, *flags, "main.c", "-lm"], cwd=folder)
        return built.stderr if built.returncode else subprocess.check_output([Path(folder, "a.out")], text=True)


def _c_value(cell, column):
    if pd.isna(cell):
        return "NULL" if column.nominal else "NAN"
    if column.nominal:
        return '"' + "".join(f"\\{byte:03o}" for byte in str(cell).encode()) + '"'
    return repr(cell.timestamp() if column.kind == "date" else float(cell))


def by_c(model, X):
    """The header must give the same answers as C and as C++."""
    columns = [model.columns[at] for at in sorted({cell.column for cell in model.lower().inputs()})]
    rows = ["{" + (", ".join(_c_value(row[c.name], c) for c in columns) or "0") + "}" for row in X.to_dict("records")]
    program = f"""{model.export("c")}
        static const model_row rows[] = {{{", ".join(rows)}}};
        int main(void) {{
            double shares[MODEL_N_CLASSES];
            for (int i = 0; i < {len(rows)}; i++) {{
                model_predict_proba(&rows[i], shares);
                printf("%d", model_predict(&rows[i]));
                for (int c = 0; c < MODEL_N_CLASSES; c++) printf(" %.12f", shares[c]);
                puts("");
            }}
        }}
    """
    output = output_of(program, "c")
    assert "error" not in output, output
    assert output_of(program, "c++") == output
    table = np.loadtxt(output.splitlines(), ndmin=2)
    return [model.classes[int(at)] if at >= 0 else None for at in table[:, 0]], table[:, 1:]
