"""How the program stops on Ctrl-C or a kill."""

from __future__ import annotations

import atexit
import os
import signal
import time
from contextlib import suppress

from ruledsl.cli.output import INTERRUPTED

# For this long after the first signal, more of them leave the clean-up alone.
_GRACE_SECONDS = 5


def stop_on_signals() -> None:
    """Unwind on the first signal, so that no partial file or worker stays behind."""
    times: list[float] = []

    def stop(*_: object) -> None:
        times.append(time.monotonic())
        if len(times) == 1:
            raise KeyboardInterrupt
        if times[-1] - times[0] > _GRACE_SECONDS:
            os._exit(INTERRUPTED)
        if len(times) == 2:
            # Not through sys.stderr, which the interrupted code may be in the middle of.
            with suppress(OSError):
                os.write(2, f"stopping; after {_GRACE_SECONDS} seconds, Ctrl-C quits at once\n".encode())

    signal.signal(signal.SIGTERM, stop)
    # A shell tells its background jobs to ignore Ctrl-C.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, stop)
    # Python drops its handlers as it shuts down, so a late Ctrl-C would replace the exit status.
    atexit.register(signal.signal, signal.SIGINT, signal.SIG_IGN)
