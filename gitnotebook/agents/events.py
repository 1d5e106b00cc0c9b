"""What a host's hook call means, in words that no host owns. Loaded before every tool call: keep its imports light."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Event:
    """`kind` is start, subagent, prompt, compacting, before_tool, after_tool, stop or end; empty for any other."""

    def __init__(self, kind: str, name: str, session: str, folder: str, transcript: str) -> None:
        self.kind = kind
        self.name = name  # the host's own, which some answers must repeat
        self.session = session
        self.folder = folder
        self.transcript = transcript
        self.subagent = ""
        self.follows_compaction = False
        self.is_reminded = False
        self.may_be_copilots = False
        self.prompt = ""
        self.command = ""
        self.edited: Sequence[str] = ()
        self.failure = ""


class Answer:
    """`kind` is context (tell the model), deny (stop the tool call) or remind (take one more turn)."""

    def __init__(self, kind: str, text: str) -> None:
        self.kind = kind
        self.text = text
