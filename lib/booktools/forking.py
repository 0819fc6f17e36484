"""New processes for the tests, as copies of one that has already imported the large libraries.

Importing them takes longer than many a notebook does. Nothing of logitbook is imported ahead, so
each copy starts as fresh as a new process. Grading and building never use this.
"""

import multiprocessing
import os
import sys
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

CAN_FORK = sys.platform == "linux"  # on macOS the system's libraries do not survive it
PRELOADED = [
    "ipykernel.kernelapp",
    "matplotlib.pyplot",
    "narwhals.stable.v2",
    "scipy.stats",
    "sympy",
]


def context() -> Any:
    """The multiprocessing context that makes such copies, or plain new processes if it must."""
    result = multiprocessing.get_context("forkserver" if CAN_FORK else "spawn")
    result.set_forkserver_preload(PRELOADED)
    return result


@dataclass
class ForkedKernel:
    """As much of `subprocess.Popen` as Jupyter asks of a kernel's process."""

    process: BaseProcess
    pid: int
    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        return self.process.exitcode

    def wait(self) -> int | None:
        self.process.join()
        return self.process.exitcode

    def send_signal(self, number: int) -> None:
        if self.poll() is None:
            os.kill(self.pid, number)


def launch_kernel(
    command: list[str], *, cwd: Any = None, env: Any = None, **_: Any
) -> ForkedKernel:
    """In place of Jupyter's function of this name."""
    arguments = command[command.index("ipykernel_launcher") + 1 :]
    reader, writer = context().Pipe(duplex=False)
    place = arguments, os.fspath(cwd or os.getcwd()), dict(env or os.environ), writer
    process = context().Process(target=_be_a_kernel, args=place, daemon=True)
    process.start()
    writer.close()
    # Jupyter signals a kernel's whole process group, so wait until it has left ours.
    return ForkedKernel(process, reader.recv())


def _be_a_kernel(arguments: list[str], folder: str, env: dict[str, str], ready: Connection) -> None:
    import matplotlib
    from ipykernel.kernelapp import launch_new_instance

    os.setsid()
    ready.send(os.getpid())
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    matplotlib.rcParams["backend"] = "module://matplotlib_inline.backend_inline"
    launch_new_instance(arguments)
