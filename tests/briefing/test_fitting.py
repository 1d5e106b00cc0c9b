import shutil

from hypothesis import given, settings
from hypothesis import strategies as st

from gitnotebook.briefing.compose import compose
from gitnotebook.briefing.facts import Facts
from gitnotebook.briefing.fitting import SMALLEST_BUDGET, Line, Omission, Part, fit
from gitnotebook.git.repository import Repository

texts = st.builds(
    lambda unit, times: "x" + unit * times, st.sampled_from(["a", "word ", "語", "🙂"]), st.integers(0, 900)
)
budgets = st.integers(SMALLEST_BUDGET, 12_000)
lines = st.builds(Line, texts, st.sampled_from([None, Omission("note", "a command")]), st.integers(-2, 2), st.just(400))
parts = st.builds(
    Part,
    st.sampled_from(["", "A HEADING ({shown})"]),
    st.lists(lines, max_size=12),
    st.integers(0, 2500),
    st.integers(0, 9),
    st.booleans(),
    st.just(()),
)


@given(st.lists(parts, max_size=8), budgets)
def test_any_parts_fit_any_budget_and_every_line_is_shown_or_counted(parts, budget):
    fitted = fit(parts, budget)
    assert len(fitted.text.encode()) <= budget
    shown = sum(line.startswith("x") for line in fitted.text.split("\n"))
    counted = sum(number for omission, number in fitted.left_out.items() if omission.noun != "shortened text")
    assert shown + counted == sum(len(part.lines) for part in parts)
    assert ("Left out: " in fitted.text) == bool(fitted.left_out)


def test_the_briefing_always_fits_with_the_next_step_in_its_first_two_kilobytes(repo):
    some = st.lists(texts, max_size=6)

    @settings(max_examples=40)
    @given(budgets, texts, texts, some, some, some, st.integers(0, 9))
    def check(budget, summary, step, items, notes, manual, broken):
        for folder in ("handovers", "notes"):
            shutil.rmtree(repo.path / ".quaderno" / folder, ignore_errors=True)
        sections = ("Goals", "Blocked", "Pending", "Risks", "Next steps", "Mine")
        more = "".join(f"## {name}\n" + "".join(f"- {name} {item}\n" for item in items) for name in sections)
        repo.write_handover("2026-01-01-x", summary, f"FIRST {step}", more, stage=False, author=summary, branch=step)
        repo.write(".quaderno/MANUAL.md", "\n\n".join(manual))
        for number, rule in enumerate(notes):
            repo.write(f".quaderno/notes/{number}-aaaa.md", f"# {rule}")
        for number in range(broken):
            repo.write_handover(f"2099-01-01-{'語' * 70}{number}", stage=False)
        briefing = compose(Facts(Repository(str(repo.path))), budget).text.encode()
        assert len(briefing) <= budget
        assert b"1. FIRST" in briefing[:2000]

    check()
