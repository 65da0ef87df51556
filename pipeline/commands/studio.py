"""hmmvc studio"""

import contextlib
import signal
import threading
import webbrowser
from pathlib import Path

from pipeline.errors import InputError
from pipeline.studio.server import Server

USUAL_PORT = 7460  # a browser remembers its permission for the microphone by the port


def run(folder: Path, port: int | None, open_browser: bool) -> None:
    server = _on_usual_port(folder) if port is None else Server(folder, port)
    print(f"Studio: {server.address}")
    print(f"Folder: {server.folder.root}")
    print("The address is for you alone. Ctrl-C stops the studio.")
    if open_browser:  # some browsers return only when they are closed
        address = server.single_use_address
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # here it is the usual way to end
    with contextlib.suppress(KeyboardInterrupt):
        server.run()


def _on_usual_port(folder: Path) -> Server:
    try:
        return Server(folder, USUAL_PORT)
    except InputError:
        return Server(folder, 0)
