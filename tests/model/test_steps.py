import pytest

from gitnotebook.model.steps import steps_in, without_landing


@pytest.mark.parametrize(
    "typed",
    [
        "1. Add the test 2. Fix a.py",
        "1) Add the test, 2) Fix a.py",
        "(1) Add the test; (2) Fix a.py",
        "- Add the test\n- Fix a.py\n",
        "1. Add the test\n2. Fix a.py",
        "Add the test\nFix a.py",
        "Add the test; Fix a.py",
        "Add the test; then Fix a.py",
    ],
)
def test_several_steps_in_one_text_become_several(typed):
    assert steps_in(typed) == ["Add the test", "Fix a.py"]


@pytest.mark.parametrize(
    "typed",
    [
        "Upgrade to version 2. It is out",
        "Run `make a; make b` (slow; be patient)",
        "Run the load test; it takes an hour",
        "Parse the date form; the test is written",
        "for f in *; do echo; done",
        "Parse the date form of\nthe header",
        "Print 'a; b'",
    ],
)
def test_one_step_stays_whole(typed):
    assert steps_in(typed) == [typed]


@pytest.mark.parametrize(
    ("step", "left"),
    [
        ("Open the PR", ""),
        ("Open a pull request for the retry work.", ""),
        ("Push the branch and open a PR against main", ""),
        ("Merge `retry-uploads` into main once CI is green", ""),
        ("Wait for CI, address review comments, then merge", ""),
        ("Get the PR reviewed and merged", ""),
        ("Open the PR, then document the flag", "Document the flag"),
        ("Add the changelog entry and open the PR", "Add the changelog entry"),
    ],
)
def test_what_a_step_says_of_landing_goes(step, left):
    assert without_landing(step, "retry-uploads") == left


@pytest.mark.parametrize(
    "step",
    [
        "Merge the two config loaders",
        "Merge other-branch into main",
        "After the merge, delete the old flag",
        "Push the image to the registry",
        "Open an issue about the PR template",
        "Handle rebase and merge in the hook",
        "Support push, merge and rebase",
        "Review the retry logic",
    ],
)
def test_other_steps_stay(step):
    assert without_landing(step, "retry-uploads") == step
