"""Run a notebook with nbgrader's executor, so that no one cell can stop the rest."""

import copy
import logging
import os
import shutil
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.client import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_output
from nbgrader.preprocessors import Execute
from traitlets import default

from booktools.notebooks import kernel_address

STOPPED = "Stopped"  # the name of the error given to a cell that hung or killed its kernel
MOST_STOPS = 10
MOST_OUTPUTS, MOST_CHARACTERS = 100, 5000  # for a cell, and for each piece of text it prints


class _ThisPython(AsyncKernelManager):
    """Start the Python that runs the grader, whatever other kernels the user has installed."""

    def __init__(self, **options: object) -> None:
        super().__init__(**options, **kernel_address())

    @default("kernel_spec_manager")
    def _only_the_native_kernel(self) -> KernelSpecManager:
        return KernelSpecManager(kernel_dirs=[])


class _Executor(Execute):
    current = 0

    def output(self, outs: list[NotebookNode], msg: dict[str, Any], *rest: Any) -> Any:
        """Keep a loop that prints from filling the grader's memory."""
        if len(outs) >= MOST_OUTPUTS and msg["msg_type"] != "error":
            return None
        if msg["msg_type"] == "stream":
            msg["content"]["text"] = msg["content"]["text"][:MOST_CHARACTERS]
        return super().output(outs, msg, *rest)


def execute(
    notebook: NotebookNode,
    *,
    timeout: int,
    files: Path | None = None,
    environment: Mapping[str, str] | None = None,
) -> NotebookNode:
    """Return a copy of a notebook with new outputs, run in a scratch copy of the folder `files`.

    An interrupt can be caught or ignored. So when a cell runs out of time, or its kernel dies, the
    cell gets an error as its output, and the notebook starts again without it.
    """
    stops: dict[int, str] = {}
    while True:
        result = copy.deepcopy(notebook)
        for index, cell in enumerate(result.cells):
            if cell.cell_type == "code":
                cell.outputs, cell.execution_count = [], None
            if index in stops:
                cell.outputs = [new_output("error", ename=STOPPED, evalue=stops[index])]
        executor = _Executor(
            timeout=timeout,
            interrupt_on_timeout=False,
            kernel_name="python3",
            kernel_manager_class=_ThisPython,
            shutdown_kernel="immediate",
            startup_timeout=180,
            coalesce_streams=True,
            record_timing=False,
            store_widget_state=False,
            log=_quiet_log(),
        )
        try:
            _run(executor, result, set(stops), files, environment or {})
            return result
        except CellTimeoutError:
            stops[executor.current] = f"still running after {timeout} s (an endless loop?)"
        except DeadKernelError:
            stops[executor.current] = "the kernel died (out of memory, or a call to exit?)"
        if len(stops) == MOST_STOPS:
            for index in range(executor.current + 1, len(result.cells)):
                if result.cells[index].cell_type == "code":
                    stops[index] = f"not run, since {MOST_STOPS} cells had to be stopped"


def _run(
    executor: _Executor,
    notebook: NotebookNode,
    skipped: set[int],
    files: Path | None,
    environment: Mapping[str, str],
) -> None:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        if files:
            _copy_plain_files(files, Path(scratch))
        NotebookClient.__init__(executor, notebook)
        executor.reset_execution_trackers()
        with executor.setup_kernel(
            cwd=scratch,
            env={**os.environ, "MPLBACKEND": "inline", **environment},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ):
            for executor.current, cell in enumerate(notebook.cells):
                if executor.current not in skipped:
                    # Out of the history, a hidden test cannot be printed by a later cell.
                    secret = cell.metadata.get("secret", False)
                    executor.execute_cell(cell, executor.current, store_history=not secret)


def _copy_plain_files(source: Path, target: Path) -> None:
    """Copy a student's own modules and data. A link could lead back to the original."""
    for path in source.iterdir():
        if path.is_file() and not path.is_symlink():
            shutil.copyfile(path, target / path.name)


def _quiet_log() -> logging.Logger:
    """The executor logs each timeout without saying whose it is; the grades say both."""
    log = logging.getLogger(__name__)
    log.setLevel(logging.CRITICAL)
    return log
