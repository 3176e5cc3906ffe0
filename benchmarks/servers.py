"""Real servers on loopback, for the benchmarks and the tests."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import httpx

UNPRIVILEGED = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Service:
    """`anylight serve` with these flags, or another command with `{port}` in it. Ready once entered."""

    def __init__(self, *flags, command=None, **popen):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        command = command or [sys.executable, "-m", "anylight", "serve", "--port", "{port}"]
        self.output = tempfile.NamedTemporaryFile("a")  # noqa: SIM115
        parts = [str(part).replace("{port}", str(self.port)) for part in (*command, *flags)]
        self.process = subprocess.Popen(parts, stdout=self.output, stderr=self.output, start_new_session=True, **popen)
        self.client = httpx.Client(base_url=self.url, timeout=300, trust_env=False)

    @property
    def log(self):
        return Path(self.output.name).read_text()

    def __enter__(self):
        deadline = time.monotonic() + 180
        while self.process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                if self.client.get("/healthz").is_success:
                    return self
            time.sleep(0.02)
        self.kill()
        raise RuntimeError(f"The service did not start:\n{self.log}")

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()

    def __exit__(self, *_):
        self.client.close()
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(40)
        self.kill()

    def peak_mb(self, field="VmHWM:"):
        """The sum of the most memory that each of its processes has held; with `VmRSS:`, of what they hold (Linux)."""
        pid = self.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children")
        pids = [pid, *(children.read_text().split() if children.exists() else [])]
        statuses = [Path(f"/proc/{each}/status").read_text() for each in pids]
        return sum(int(status.split(field)[1].split()[0]) for status in statuses if field in status) // 1024


class Postgres:
    """A throwaway cluster from the `initdb` on the PATH; with `primary`, a streaming replica of that one."""

    def __init__(self, primary=None, memory="128MB"):
        self.memory = memory
        self.folder, self.port, self.count = Path(tempfile.mkdtemp()), free_port(), 0
        if UNPRIVILEGED:  # PostgreSQL refuses to run as root
            os.chown(self.folder, UNPRIVILEGED["user"], UNPRIVILEGED["group"])
        if primary:
            self._run("pg_basebackup", "-D", "data", "-R", "-c", "fast", "-d", primary.url("postgres"))
        else:
            self._run("initdb", "-D", "data", "-U", "anylight", "-A", "trust", "-E", "UTF8", "--no-sync")

    def _run(self, *command):
        subprocess.run(command, cwd=self.folder, check=True, stdout=subprocess.DEVNULL, **UNPRIVILEGED)

    def url(self, name):
        return f"postgresql://anylight@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        import psycopg  # an optional dependency

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            return connection.execute(statement).rowcount

    def has_pgvector(self):
        """Whether it has a pgvector that anylight can use."""
        return (
            self._execute(
                "SELECT FROM pg_available_extensions "
                "WHERE name = 'vector' AND string_to_array(default_version, '.')::int[] >= '{0,8}'"
            )
            > 0
        )

    def new_database(self, options=""):
        self.count += 1
        self._execute(f"CREATE DATABASE catalogue{self.count} {options}")
        return self.url(f"catalogue{self.count}")

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k ''"
        options += f" -c shared_buffers={self.memory} -c maintenance_work_mem={self.memory}"
        self._run("pg_ctl", "-D", "data", "-o", options, "-l", "log", "-w", "start")
        return self

    def stop(self):
        self._run("pg_ctl", "-D", "data", "-m", "fast", "-w", "stop")

    __enter__ = start

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
