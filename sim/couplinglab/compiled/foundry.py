"""Machine code that is freed with its last user.

Numba never frees what it has compiled. So another process compiles, and is replaced now and then,
and this one loads each result into an LLVM engine of its own.
"""

import atexit
import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from numba.core.registry import cpu_target

from couplinglab.scheduling.scheduler import aside, holding

# The compiling process grows by up to 4 MB with each function.
FUNCTIONS_A_PROCESS = 60
_MAIN = "from couplinglab.compiled.foundry import work; work()"


class LoadedCode:
    """A function at `address`, which is valid while this lives."""

    def __init__(self, name: str, object_file: bytes) -> None:
        # Making this context tells LLVM where the functions of Numba's own runtime are.
        assert cpu_target.target_context
        machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(jit=True)
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
        self._engine.finalize_object()
        self.address: int = self._engine.get_function_address(name)


class _Foundry:
    def __init__(self) -> None:
        self.lock, self._made = threading.Lock(), 0
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            self._made = 0
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-c", _MAIN],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
                # A notebook's interrupt is not for it. It ends when its input does.
                start_new_session=True,
            )
        return self._process

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()

    def ask(self, order: tuple[Any, ...]) -> Any:
        process = self.start()
        assert process.stdin and process.stdout
        try:
            pickle.dump(order, process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except BaseException:
            self.stop()
            raise
        self._made += 1
        if self._made >= FUNCTIONS_A_PROCESS:
            self.stop()
            self.start()
        return answer


_foundry = _Foundry()
atexit.register(_foundry.stop)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _Foundry.__init__(_foundry))


def warm_up() -> None:
    """Start the other process, so that the first order does not wait for it."""
    with _foundry.lock:
        _foundry.start()


def compile_elsewhere(compiler: Callable[..., Any], *arguments: Any) -> LoadedCode:
    """The code of the `cfunc` that `compiler(*arguments)` returns. It cannot allocate arrays."""
    with holding(_foundry.lock), aside():
        try:
            answer = _foundry.ask((compiler, arguments))
        except (OSError, EOFError, pickle.UnpicklingError):
            # Something has ended the process. A new one takes the order.
            answer = _foundry.ask((compiler, arguments))
    if isinstance(answer, str):
        raise RuntimeError(f"Numba could not compile a formula: {answer}")
    return LoadedCode(*answer)


def work() -> None:
    """What the other process does."""
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    cpu_target.target_context.refresh()
    if hasattr(os, "nice"):
        os.nice(3)
    while True:
        try:
            compiler, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            function = compiler(*arguments)
            answer: Any = function.native_name, function._library._get_compiled_object()
        except Exception as error:
            answer = repr(error)
        pickle.dump(answer, answers)
        answers.flush()
