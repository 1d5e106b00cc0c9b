import re

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from gitnotebook.model.regex_analysis import is_catastrophic, required_text


@pytest.mark.parametrize(
    "pattern", ["(a+)+$", r"^(\w+\s?)*$", "git (x|xx)+y", r"rm ([^/]+/?)*z", "(.*,){12}x", "(a|a?)+b"]
)
def test_a_catastrophic_pattern_is_known(pattern):
    assert is_catastrophic(pattern)


@pytest.mark.parametrize(
    "pattern", [r"sed -i.*\.php", r"^\s*print\(", r"git (\S+\s+)*--force", ".*a.*b", r"(?:\w+\.)+py"]
)
def test_an_ordinary_one_is_not(pattern):
    assert not is_catastrophic(pattern)


@given(st.text("ab.*?|()[]+^$\\{}1", max_size=8), st.text("ab1.", max_size=6))
@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_every_match_holds_the_required_text(pattern, text):
    try:
        found = re.search(pattern, text)
    except re.error:
        assume(False)
    assert not found or required_text(pattern) in text
