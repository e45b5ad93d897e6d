"""Starts Redis and the three services on loopback, and stops them again."""

import os
import secrets
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from http.client import HTTPConnection
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_ok(port, path):
    connection = HTTPConnection("127.0.0.1", port, timeout=2)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


class Servers(ExitStack):
    """Leaving the `with` block kills every process that was started, and deletes their files."""

    def __init__(self, picas):
        super().__init__()
        self.picas = Path(picas).resolve()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.processes = {}
        self.ports = {}

    def start(self, name, command, settings=None):
        environment = {"PATH": os.environ["PATH"], **(settings or {})}
        with open(self.folder / f"{name}.log", "w") as log:
            process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.kill)
        self.processes[name] = process

    def wait_for(self, name, port, path):
        deadline = time.monotonic() + 30
        while not is_ok(port, path):
            if self.processes[name].poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{name} did not start:\n{(self.folder / f'{name}.log').read_text()}")
            time.sleep(0.05)

    def start_picas(self, **settings):
        redis = free_port()
        self.start("redis", f"redis-server --bind 127.0.0.1 --port {redis} --appendonly yes".split())
        settings |= {"PICAS_REDIS": f"redis://127.0.0.1:{redis}", "PICAS_TOKEN_SECRET": secrets.token_hex(32)}
        for service in ("match", "lobby", "presence"):
            admin = free_port()
            command = [self.picas, service, f"--admin-listen=127.0.0.1:{admin}"]
            if service != "match":
                self.ports[service] = free_port()
                command.append(f"--listen=127.0.0.1:{self.ports[service]}")
            self.start(service, command, settings)
            self.wait_for(service, admin, "/readyz")
