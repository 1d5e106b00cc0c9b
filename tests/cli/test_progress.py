"""Long work shows how far it has come, on a terminal only."""

import sys

SLOWLY = """
import time
from gitnotebook.cli.entry import main
from gitnotebook.cli.shared import progress_line
from gitnotebook.store import parsing
progress_line.SECONDS_OF_SILENCE = {silence}
parse = parsing.parse
parsing.parse = lambda path, content: time.sleep(0.3) or parse(path, content)
main()
"""


def command(repo, silence):
    repo.write_handover(f"2020-01-01-{silence}", stage=False)
    return sys.executable, "-c", SLOWLY.format(silence=silence), "state"


def test_long_work_shows_a_line_that_is_erased_before_the_answer(repo):
    shown = repo.on_terminal(*command(repo, 0))
    progress, _, answer = shown.rpartition("\r\x1b[K")
    assert "Cataloguing the handovers..." in progress
    assert "Cataloguing" not in answer
    assert "Goals" in answer


def test_nothing_is_shown_in_a_pipe_or_for_quick_work(repo):
    assert repo.run(*command(repo, 0)).stderr == ""
    assert "\x1b[K" not in repo.on_terminal(*command(repo, 60))
