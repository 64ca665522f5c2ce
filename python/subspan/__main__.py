"""The `subspan` command."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the command line in `sys.argv`."""
    # Python's own handler would not run until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
