"""The view in a process of its own, which is started again if it dies."""

import subprocess
import sys
import threading
from pathlib import Path

from tickguard.app_processor.daemon.supply import Backoff
from tickguard.app_processor.daemon.view.server import listen


class ViewProcess:
    """The page keeps its `address` across restarts, since the listening socket stays here."""

    def __init__(self, control: Path, port: int) -> None:
        self._control = control
        self._listener, self.address = listen(port)
        self._closing = threading.Event()
        self.process = self._start()
        self._thread = threading.Thread(target=self._supervise, name="view", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        with self.process:
            self.process.kill()
        self._listener.close()

    def _start(self) -> subprocess.Popen[bytes]:
        descriptor = self._listener.fileno()
        process = subprocess.Popen(
            [
                sys.executable,
                "-Pm",
                "tickguard.app_processor.daemon.view",
                str(self._control),
                str(descriptor),
            ],
            stdin=subprocess.PIPE,
            bufsize=0,
            pass_fds=[descriptor],
            start_new_session=True,
        )
        assert process.stdin
        process.stdin.write(f"{self.address}\n".encode())  # arguments are open to every user
        return process

    def _supervise(self) -> None:
        backoff = Backoff()
        while not self._closing.wait(0.2):
            if self.process.poll() is not None and not self._closing.wait(backoff.pause()):
                with self.process:
                    self.process = self._start()
                backoff.started()
