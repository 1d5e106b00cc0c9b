"""Start the panel, as the tests of its server and of its pages do."""

import re
import subprocess
from contextlib import contextmanager

NASTY = '<script>alert(1)</script><img src="http://127.0.0.1:9/x"> `<i>` [a](http://127.0.0.1:9/) {{ 7*7 }}'


@contextmanager
def panel(repo):
    with subprocess.Popen(["git-quaderno", "panel"], cwd=repo.path, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1]), process.pid
        finally:
            process.kill()
