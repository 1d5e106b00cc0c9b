"""Time each page of the panel with 10,000 handovers: at its first request, and again after a commit."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from urllib.request import ProxyHandler, build_opener

from projects import Size, history

from gitnotebook.panel.site import TITLES

PROGRAM = Path(sys.executable).with_name("git-quaderno")
# The server is on loopback, which no proxy can reach.
OPENER = build_opener(ProxyHandler({}))


def make_project(root):
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    stream = "".join(history(Size(10_000)))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=root, input=stream, text=True, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=root, check=True)
    time.sleep(2.1)  # A file that has only just changed is read again by every request.
    subprocess.run([PROGRAM, "boot"], cwd=root, check=True, stdout=subprocess.DEVNULL)


def timed(address):
    start = time.perf_counter()
    with OPENER.open(address) as answer:
        return answer.read().decode(), time.perf_counter() - start


def bare_start():
    """Return the seconds that `python -c pass` takes."""
    times = []
    for _ in range(11):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", "pass"], check=True)
        times.append(time.perf_counter() - start)
    return median(times)


def measure(root, address):
    pages = [f"{name}.html" for name in TITLES]
    pages += [
        "state-30.html",
        "decisions-40.html",
        "sessions-100.html",
        "briefing.html?task=retry",
        "search.html?q=gateway",
        "tidy.html?code=all",
        "measures.html?weeks=all",
    ]
    first = {}
    for page in pages:  # The list grows as it is read, by the first record of each kind that a page links to.
        text, first[page] = timed(address + page)
        for link, kind in re.findall(r'href="((session|item|note|commit|path)-[^"#]+)', text):
            if not any(known.startswith(f"{kind}-") for known in pages):
                pages.append(link)
    (root / "upload.py").write_text("STEP = 0\n")
    subprocess.run([PROGRAM, "commit", "-qam", "Work", "--next", "Go on"], cwd=root, check=True, capture_output=True)
    baseline = bare_start()
    print("| Page, in seconds (and bare starts) | First | After a commit |\n|---|---|---|")
    for page in pages:
        cells = [f"{seconds:.2f} ({seconds / baseline:.0f})" for seconds in (first[page], timed(address + page)[1])]
        print(f"| {page[:30]} | {' | '.join(cells)} |")


def main():
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        Path(folder, ".gitconfig").write_text("[user]\nname = dev\nemail = dev@example.com\n")
        os.environ.update(HOME=folder, GIT_CONFIG_NOSYSTEM="1")
        make_project(root)
        with subprocess.Popen([PROGRAM, "panel"], cwd=root, stdout=subprocess.PIPE, text=True) as server:
            try:
                measure(root, re.search(r"http://\S+/", server.stdout.readline())[0])
            finally:
                server.kill()


if __name__ == "__main__":
    main()
