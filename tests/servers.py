"""Real servers on loopback, which a test can kill and start again, and a live run to read events from."""

import json
import queue
import shutil
import socket
import subprocess
import sys
import threading
import time

import pytest


def program(name):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or pytest.skip(f"needs {name} on the PATH")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    def __init__(self, *command, port=None, folder=None):
        self._command, self._port, self._folder = [program(command[0]), *map(str, command[1:])], port, folder

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        self.process = subprocess.Popen(self._command, cwd=self._folder, **quiet)
        while self._port:
            assert self.process.poll() is None, f"{self._command} ended"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self._port)) == 0:
                    return
            time.sleep(0.02)

    def kill(self):
        self.process.kill()
        self.process.wait()


def rtsp_server(folder, port, password):
    """Anyone may publish, and "guard" may read."""
    settings = dict.fromkeys(("rtmp", "hls", "webrtc", "srt"), False) | {
        "rtspAddress": f"127.0.0.1:{port}",
        "rtspTransports": ["tcp"],
        "authInternalUsers": [
            {"user": "any", "permissions": [{"action": "publish"}]},
            {"user": "guard", "pass": password, "permissions": [{"action": "read"}]},
        ],
        "paths": {"all_others": {}},
    }
    (folder / "mediamtx.yml").write_text(json.dumps(settings))
    return Server("mediamtx", folder / "mediamtx.yml", port=port, folder=folder)


def broker(folder, port):
    (folder / "mosquitto.conf").write_text(f"listener {port} 127.0.0.1\nallow_anonymous true\n")
    return Server("mosquitto", "-c", folder / "mosquitto.conf", port=port)


class Lines:
    """A command that prints JSON lines."""

    def __init__(self, *command, **pipes):
        self.process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.PIPE, **pipes
        )
        self.events, self._lines = [], queue.Queue()
        threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout), self._lines.put(None)]).start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.kill()
        self.process.wait()
        if self.events[-1:] != [None]:
            self.until(None)
        self.process.__exit__(*error)

    def until(self, kind):
        """The next event of this kind. None reads to the end, and gives what went to stderr."""
        while line := self._lines.get(timeout=40):
            self.events.append(json.loads(line))
            if self.events[-1]["event"] == kind:
                return self.events[-1]
        self.events.append(None)
        errors = self.process.stderr.read().decode()
        assert kind is None, errors
        return errors

    def of_kind(self, *kinds):
        return [each for each in self.events if each and each["event"] in kinds]


def watching(*arguments, **pipes):
    return Lines(sys.executable, "-m", "sparsight", "watch", *arguments, **pipes)
