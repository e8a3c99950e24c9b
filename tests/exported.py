"""Running a model's exported Python and C on a DataFrame. Each gives the labels and the probabilities."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from suffrage.model.exports.c import CPrinter


def by_python(model, X):
    module = {}
    exec(model.export("python"), module)
    rows = X.to_dict("records")
    return list(map(module["predict"], rows)), [list(module["predict_proba"](row).values()) for row in rows]


def _c_value(cell, column):
    if pd.isna(cell):
        return "NULL" if column.nominal else "NAN"
    if column.nominal:
        return '"' + "".join(f"\\{byte:03o}" for byte in str(cell).encode()) + '"'
    return repr(cell.timestamp() if column.kind == "date" else float(cell))


def by_c(model, X):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    printer = CPrinter(model)
    fields = {printer.field(at): model.columns[at] for at in model.used}
    rows = [
        "{" + (", ".join(f".{field} = {_c_value(row[c.name], c)}" for field, c in fields.items()) or "0") + "}"
        for row in X.to_dict("records")
    ]
    program = f"""
        #include <stdio.h>
        #include "model.h"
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
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.h").write_text(model.export("c") + "\n")
        Path(folder, "main.c").write_text(program)
        strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
        subprocess.run(["cc", *strict, "main.c", "-lm"], cwd=folder, check=True)
        table = np.loadtxt(subprocess.check_output([Path(folder, "a.out")], text=True).splitlines(), ndmin=2)
    return [model.classes[int(at)] if at >= 0 else None for at in table[:, 0]], table[:, 1:]
