"""Files as people, editors, chats and Windows save them: read the same, or refused with the cause."""

import json

import pytest
from sandbox import handover_text

from gitnotebook.errors import UnreadableError
from gitnotebook.format.config_parser import parse_config
from gitnotebook.format.note_parser import parse_note
from gitnotebook.gate.file_rules import file_findings
from gitnotebook.recording.update_input import update_from_file

GIVEN = json.dumps({"summary": "In città", "next_steps": ["Go on"]}, indent=1, ensure_ascii=False) + "\n"
CONFIG = 'format = 1\n[project]\nname = "città"\n'
SAMPLES = {
    "handover": (update_from_file, "<stdin>", handover_text("In città", "Go on")),
    "json": (update_from_file, "<stdin>", GIVEN),
    "note": (parse_note, ".quaderno/notes/0001-aaaa-x.md", "---\ncommands: sed -i\n---\n# In città\n\nIt broke.\n"),
    "config": (parse_config, "config.toml", CONFIG),
}
SAVED = {
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
    "stray white space": lambda text: ("\n" + text.replace("\n", " \t\n") + "\n\n").encode(),
}


@pytest.mark.parametrize("sample", SAMPLES)
def test_however_it_was_saved_it_reads_the_same_or_is_refused_with_the_fix(sample):
    read, name, text = SAMPLES[sample]
    for how, save in SAVED.items():
        assert read(name, save(text)) == read(name, text.encode()), how
    for encoding in ("utf-16", "utf-16-le", "cp1252"):
        with pytest.raises(UnreadableError) as refusal:
            read(name, text.encode(encoding))
        assert "Save it as UTF-8" in refusal.value.finding.fix


@pytest.mark.parametrize(
    ("language", "text"), [("json", GIVEN), ("", GIVEN), ("md", handover_text("In città", "Go on"))]
)
def test_input_may_come_in_a_code_fence(language, text):
    update = update_from_file("<stdin>", f"\n```{language}\n{text}```\n".encode())
    assert (update.summary, update.next_steps, update.other_sections or []) == ("In città", ["Go on"], [])


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (CONFIG.replace("name =", "name\xa0="), "Column 5 holds U+00A0 (no-break space)"),
        (CONFIG.replace('"città"', "“città”"), "left double quotation mark"),
        (f"```toml\n{CONFIG}```\n", "code fence"),
        (CONFIG + "[[validator]]\nname = 'a'\nrun = 'a'\ntimeout = '30'\n", 'must be a number, and is "30"'),
    ],
)
def test_what_cannot_be_seen_in_a_config_is_named(config, words):
    (finding,) = file_findings(".quaderno/config.toml", config.encode())
    assert words in f"{finding.problem} {finding.fix}"


def test_what_cannot_be_seen_in_json_is_named_with_its_line():
    with pytest.raises(UnreadableError) as refusal:
        update_from_file("<stdin>", GIVEN.replace(": [", ":\xa0[").encode())
    assert refusal.value.finding.line == 3 and "no-break space" in refusal.value.finding.fix


def test_a_locale_that_is_not_utf8_changes_no_text(repo):
    locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    repo.work("Città", "--pending", "Più tardi", file="città.py", **locale)
    repo.change("città.py", stage=False)
    briefing = repo.boot(**locale)
    assert all(text in briefing for text in ("After Città", "Più tardi", "Uncommitted: città.py (+1 -0)"))
