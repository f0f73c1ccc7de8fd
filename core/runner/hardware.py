"""The machine that work runs on. Nothing here names a host or a user."""

import platform
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from rigbench.threads import cores


@cache
def hardware() -> dict[str, Any]:
    import psutil

    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text("utf-8"))[0]
    return {
        "processor": processor,
        "cores": cores(),
        "threads_a_fit": 1,
        "memory_gb": round(psutil.virtual_memory().total / 1e9),
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
    }
