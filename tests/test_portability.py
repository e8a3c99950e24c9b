"""The commands work without the names that only POSIX has, and with another default encoding than UTF-8."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
from openpyxl import Workbook

from suffrage import processes

# Python loads this in every process, so workers and the workbook reader lack the names too.
# Libraries choose their calls by sys.platform, so only suffrage's own code is refused.
SITE = """
import builtins, os, signal, sys, types, warnings

def is_ours(frame):
    return getattr(frame.f_globals.get("__spec__"), "name", "").startswith("suffrage")

def importing(name, *rest, usual=builtins.__import__, **options):
    if name in ("resource", "fcntl", "pwd", "grp", "termios") and is_ours(sys._getframe(1)):
        raise ModuleNotFoundError(name)
    return usual(name, *rest, **options)

class Lacking(types.ModuleType):
    def __getattribute__(self, name):
        if name in ("killpg", "fork", "setsid", "getuid", "SIGKILL", "SIGHUP", "SIGALRM") and is_ours(sys._getframe(1)):
            raise AttributeError(name)
        return super().__getattribute__(name)

builtins.__import__ = importing
os.__class__ = signal.__class__ = Lacking
warnings.filterwarnings("error", category=EncodingWarning, module="suffrage")
"""
GRID = """
datasets = ["t.xlsx"]
methods = ["slow:Slow", "cart"]
protocols = ["train"]
timeout = 1
"""
SLOW = """
import time
from sklearn.dummy import DummyClassifier

class Slow(DummyClassifier):
    def fit(self, X, y):
        time.sleep(120)
"""


def test_a_grid_reads_a_workbook_and_stops_a_worker_without_posix(store):
    book = Workbook()
    for row in [("größe", "状態"), *[(1, "良い"), (7, "悪い"), (2, "良い"), (9, "悪い")] * 3]:
        book.active.append(row)
    book.save("t.xlsx")
    for name, text in {"sitecustomize.py": SITE, "grid.toml": GRID, "slow.py": SLOW}.items():
        Path(name).write_text(text, encoding="utf-8")
    settings = {"PYTHONPATH": os.pathsep.join([str(Path.cwd()), *sys.path]), "PYTHONWARNDEFAULTENCODING": "1"}
    command = [sys.executable, "-m", "suffrage", "grid", "grid.toml", "--jobs", "1", "--json"]
    done = subprocess.run(command, env=os.environ | settings, capture_output=True, timeout=100)
    assert done.stdout, done.stderr.decode()
    slow, cart = json.loads(done.stdout)
    assert "timeout of 1 s" in slow["error"]
    assert cart["accuracy"] == 1


def test_stopping_a_process_stops_those_that_it_started():
    sleeper = "import time; print(flush=True); time.sleep(120)"
    starter = f"import subprocess, sys; subprocess.run([sys.executable, '-c', {sleeper!r}])"
    with subprocess.Popen([sys.executable, "-c", starter], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        assert psutil.Process(child.pid).children()
        processes.stop(child)
        assert child.communicate(timeout=30)[0] == b""  # the output ends only when both have closed it
