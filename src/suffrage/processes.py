"""Starting, watching and ending processes, in the same way on every system."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from typing import Any

import psutil

Child = subprocess.Popen[bytes]
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Ctrl-C then reaches only the parent, which stops its children. Each system ignores the other's option.
OWN_GROUP: dict[str, Any] = {
    "start_new_session": True,
    "creationflags": getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
}
SECONDS_BETWEEN_LOOKS = 0.1  # at a parent


def start_module(name: str, *arguments: str, **options: Any) -> Child:
    """Run a module in a new Python that finds the same packages as this one, and computes on one thread."""
    environment = ONE_THREAD | dict(os.environ) | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    return subprocess.Popen([sys.executable, "-P", "-m", name, *arguments], env=environment, **options)


def _with_descendants(child: Child) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        if child.poll() is None:  # or its id may be another process's by now
            process = psutil.Process(child.pid)
            return [process, *process.children(recursive=True)]
    return []


def stop(child: Child, *, gently: bool = False) -> None:
    """End a process and all that it has started. If `gently`, they may tidy up first, where the system allows."""
    for process in _with_descendants(child):
        with suppress(psutil.Error):
            if gently:
                process.terminate()
            else:
                process.kill()
    if not gently and hasattr(os, "killpg") and hasattr(signal, "SIGKILL"):
        with suppress(OSError):  # after a crash, only its group still leads to what it started
            os.killpg(child.pid, signal.SIGKILL)


def memory_of(child: Child) -> int:
    """Count the bytes that a process holds, with its descendants: on Windows, a venv's Python is only a launcher."""
    with suppress(psutil.NoSuchProcess):
        return sum(process.memory_info().rss for process in _with_descendants(child))
    return 0


def end_with(parent_id: int) -> None:
    """Make this process end when its parent does, however that ends."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(parent_id)
            while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
                time.sleep(SECONDS_BETWEEN_LOOKS)
        os._exit(signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
