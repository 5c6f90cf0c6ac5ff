"""Run a command in this network namespace, and print what it listened on and asked for.

Usage: watched_run.py COMMAND... It is given a recorder as its proxy for every other host.
"""

import json
import os
import socketserver
import subprocess
import sys
import threading
import time
import urllib.request
from contextlib import suppress

import psutil

asked, listening = [], set()


class Recorder(socketserver.StreamRequestHandler):
    def handle(self):
        asked.append(self.rfile.readline().decode(errors="replace").strip())


recorder = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Recorder)
threading.Thread(target=recorder.serve_forever, daemon=True).start()
proxy = f"http://127.0.0.1:{recorder.server_address[1]}"
os.environ.update(http_proxy=proxy, https_proxy=proxy)
with suppress(OSError):  # shows that the recorder works
    urllib.request.urlopen(f"{proxy}/control", timeout=5)

with subprocess.Popen(sys.argv[1:], stdout=sys.stderr) as process:
    while process.poll() is None:
        listening |= {c.laddr for c in psutil.net_connections() if c.status == "LISTEN"}
        time.sleep(0.1)
print(json.dumps({"status": process.returncode, "asked": asked, "listening": list(listening)}))
