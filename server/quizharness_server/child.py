"""The server as another program's child: python -m quizharness_server.child PARENT_PID OPTIONS

OPTIONS is `ServerOptions` as JSON. The child writes one line of JSON to standard output, with the
`url` once it serves or the `error` that stopped it, and it never outlives its parent.
"""

import gc
import json
import logging
import os
import sys
import threading
import time
import warnings
from contextlib import suppress

import psutil

from quizharness_server.options import ServerOptions, StartupError

_POLL_SECONDS = 0.2


def _die_with(parent_pid: int) -> None:
    """Polled, because a pipe from the parent would stay open in any process that it forked."""
    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(parent_pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_POLL_SECONDS)
    os._exit(1)


def _show_only_downloads() -> None:
    warnings.simplefilter("ignore")
    from huggingface_hub.utils.tqdm import enable_progress_bars
    from transformers.utils.logging import disable_progress_bar

    logging.disable(logging.WARNING)
    # This turns off the hub's bars too.
    disable_progress_bar()  # type: ignore[no-untyped-call]
    enable_progress_bars()


def main() -> None:
    parent_pid, options = int(sys.argv[1]), ServerOptions(**json.loads(sys.argv[2]))
    threading.Thread(target=_die_with, args=(parent_pid,), daemon=True).start()
    # Whatever a library prints goes to standard error, leaving this channel to our one line.
    channel = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)

    def report(**news: str) -> None:
        print(json.dumps(news), file=channel, flush=True)

    from quizharness_server.serving import listen, serve_model

    # For the imports that follow; `serve_model` turns it on again.
    gc.disable()
    _show_only_downloads()
    try:
        with listen("127.0.0.1", 0, None) as listener:
            serve_model(options, listener, None, lambda url: report(url=url))
    except StartupError as error:
        report(error=str(error))


if __name__ == "__main__":
    main()
