"""Real servers, each on a loopback port of its own."""

import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time

import pytest
from support import program


class Process:
    def __init__(self, command, **options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.command, self.options = [*map(str, command), str(self.port)], options
        self.url = f"http://127.0.0.1:{self.port}"
        self.start()

    def start(self):
        self.process = subprocess.Popen(self.command, stdout=subprocess.DEVNULL, **self.options)
        while self.process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", self.port)):
                    return
            time.sleep(0.02)
        raise RuntimeError(f"{self.command} did not start")

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def run():
    """Starts a command whose last argument is a port."""
    started = []
    yield lambda *command, **options: started.append(Process(command, **options)) or started[-1]
    for one in started:
        one.kill()


@pytest.fixture
def serve(run):
    environment = os.environ | {"ISU_TOKEN": "sesame"}
    return lambda *args: run(sys.executable, "-m", "isu", "serve", *args, "--port", env=environment)


@pytest.fixture
def redis(run, tmp_path):
    options = "--bind 127.0.0.1 --appendonly yes --appendfsync always --dir"
    return run(program("redis-server"), *options.split(), tmp_path, "--port")


@pytest.fixture(scope="session")
def postgres():
    debian = max(glob.glob("/usr/lib/postgresql/*/bin/"), default="")
    initdb, folder = program(f"{debian}initdb"), tempfile.mkdtemp()
    options = {"cwd": folder} | ({"user": "postgres"} if os.getuid() == 0 else {})  # it will not run as root
    shutil.chown(folder, options.get("user", os.getuid()))
    subprocess.run([initdb, "-N", "-U", "isu", "-E", "UTF8", "-A", "trust", "."], check=True, **options)
    server = Process([f"{debian}postgres", "-D", folder, "-k", folder, "-h", "127.0.0.1", "-p"], **options)
    while subprocess.run([f"{debian}pg_isready", "-q", "-h", "127.0.0.1", "-p", str(server.port)]).returncode:
        assert server.process.poll() is None
    yield f"postgresql://isu@127.0.0.1:{server.port}/postgres"
    server.process.send_signal(2)
    server.process.wait()
    shutil.rmtree(folder)


@pytest.fixture(params=["sqlite", "postgres", "redis"])
def shared_store(request, tmp_path):
    if request.param == "redis":
        return f"redis://127.0.0.1:{request.getfixturevalue('redis').port}"
    return request.getfixturevalue("postgres") if request.param == "postgres" else str(tmp_path / "kept.db")
