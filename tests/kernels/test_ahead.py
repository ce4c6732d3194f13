"""Numba is imported by the first call, and other processes compile what will be needed."""

import os
import subprocess
import sys

KERNELS = """
import os, pathlib, time
import numpy as np
from lookalike.kernels import helper, kernel

@helper
def twice(number):
    return 2 * number

@kernel
def first(values):
    return twice(values[0]) + twice(1) + np.zeros(3).sum()

@kernel
def second(values):
    return values[1]

def rehearse_first():
    first(np.ones(2))

def rehearse_second():
    second(np.ones(2))
    pathlib.Path("rehearsed").write_text(str(os.getpid()))
    time.sleep(600)
"""
WORK = """
import os, pathlib, sys, time
import numpy as np, own
from lookalike.kernels.ahead import expecting

assert "numba" not in sys.modules
mark = pathlib.Path("rehearsed")
with expecting([own.rehearse_first, own.rehearse_second], int(sys.argv[1])):
    assert own.first(np.ones(2)) == 4
    while sys.argv[2:] and not (mark.exists() and mark.read_text()):
        time.sleep(0.05)
own.second(np.ones(2))
print(sum(own.second._for_python.stats.cache_hits.values()))
"""
USERS_OWN = """
import numba, numpy as np, own

own.first(np.ones(2))
assert numba.njit(lambda count: np.zeros(count).sum() + min(count, 2))(3) == 2
"""


def run(folder, script, *arguments):
    (folder / "own.py").write_text(KERNELS)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache")}
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.check_output(command, cwd=folder, env=environment, text=True, timeout=300)


def test_another_core_compiles_the_later_kernel_and_ends_with_the_work(tmp_path):
    assert run(tmp_path, WORK, "2", "wait") == "1\n"
    assert not os.path.exists(f"/proc/{(tmp_path / 'rehearsed').read_text()}")


def test_one_core_starts_no_process(tmp_path):
    assert (run(tmp_path, WORK, "1"), (tmp_path / "rehearsed").exists()) == ("0\n", False)


def test_a_programs_own_numba_code_can_use_what_ours_has_compiled(tmp_path):
    assert run(tmp_path, USERS_OWN) == ""
