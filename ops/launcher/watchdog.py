"""Stops the children of a launcher that was killed before it could.

Its input is a pipe that only the launcher holds, so the pipe closes however the launcher ends. Linux's parent-death
signal would do without a process, but it keeps no order, misses grandchildren and does not exist on macOS.
"""

import sys
from pathlib import Path

from ops.launcher.pid_files import stop_all

if __name__ == "__main__":
    sys.stdin.buffer.read()
    stop_all(Path(sys.argv[1]))
