"""A proxy that can hold back what passes through it, as a bad network does."""

import socket
import threading
from contextlib import suppress


class StallingProxy:
    """From the address `near` to `far`, both TCP or both paths. Clear `up` or `down` to stall."""

    def __init__(self, near, far):
        self._family, self._far = socket.AF_UNIX if isinstance(far, str) else socket.AF_INET, far
        self._listener = socket.create_server(near, family=self._family)
        self._ends = []
        self.address = self._listener.getsockname()
        self.up, self.down, self.held = threading.Event(), threading.Event(), threading.Event()
        self.flow()
        threading.Thread(target=self._accept, daemon=True).start()

    def stall(self):
        self.up.clear()
        self.down.clear()

    def flow(self):
        self.up.set()
        self.down.set()

    def cut(self):
        """End the connections that are open, and lose what they hold."""
        while self._ends:
            with self._ends.pop() as end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._ends.append(self._listener)
        self.cut()
        self.flow()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, far = self._listener.accept()[0], socket.socket(self._family)
                self._ends += near, far
                far.connect(self._far)
                for way in ((near, far, self.up), (far, near, self.down)):
                    threading.Thread(target=self._pass_on, args=way, daemon=True).start()

    def _pass_on(self, source, sink, gate):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if gate is self.up and not gate.is_set():
                    self.held.set()
                gate.wait()
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
