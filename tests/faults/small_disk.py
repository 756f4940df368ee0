"""`audimax serve` with its data folder on a disk of 8 MB, which only it sees and which ends with it."""

import os
import sys

SCRIPT = """
set -e; data=$1; shift
cp -a "$data" "$data.seed"; mount -t tmpfs -o size=8m disk "$data"; cp -a "$data.seed/." "$data"
exec "$@"
"""

if __name__ == "__main__":
    data, serve = (
        sys.argv[sys.argv.index("--data") + 1],
        [sys.executable, "-m", "app", "serve", *sys.argv[1:]],
    )
    os.execvp("unshare", ["unshare", "--map-root-user", "--mount", "sh", "-c", SCRIPT, "sh", data, *serve])
