"""The child of a `ViewProcess`."""

import asyncio
import socket
import sys
from pathlib import Path

from tickguard.app_processor.daemon.lifeline import end_with_parent
from tickguard.app_processor.daemon.view.server import ViewServer

address = sys.stdin.readline().strip()
end_with_parent()
listener = socket.socket(fileno=int(sys.argv[2]))
asyncio.run(ViewServer(Path(sys.argv[1]), listener, address).run())
