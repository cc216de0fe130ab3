import platform
import subprocess
import sys

import pytest

# One object in 5,000 survives, as a command's own do among a huge screen's.
SCRIPT = """
import sys, psutil
from agentweb.core import allocator
from agentweb.server import memory

def megabytes():
    return psutil.Process().memory_info().rss >> 20

if sys.argv[1] == "bypass":
    allocator.allow_bypass()
before, early = megabytes(), [[at] for at in range(1000)]
allocator.bypass_for_a_while()
many = [[str(at)] for at in range(400_000)]
survivors = many[::5000]
for each in early:
    each.extend(range(20))
allocator._bypassed_until = 1
allocator.end_bypass_if_due()
for each in survivors:
    each.extend(range(20))
del many, early
memory._BUSY_S = -1
memory.release()
print(megabytes() - before)
"""


@pytest.mark.slow
@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only glibc's allocator is bypassed to.")
def test_a_few_survivors_hold_no_arenas():
    kept = {
        way: int(subprocess.check_output([sys.executable, "-c", SCRIPT, way])) for way in ("bypass", "plain")
    }

    assert kept["bypass"] < 10 < kept["plain"]
