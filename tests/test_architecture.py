"""The rules in docs/architecture.md."""

import ast

from sandbox import PROJECT

LAYERS = [
    "errors",
    "resources",
    "progress",
    "text",
    "credentials",
    "git",
    "model",
    "format",
    "local",
    "store",
    "history",
    "gate",
    "services",
    "transcripts",
    "recording",
    "importing",
    "search",
    "briefing",
    "review",
]
LAYERS += ["measures", "panel", "agents", "install", "api", "cli"]
MODULES = sorted(path for path in (PROJECT / "gitnotebook").rglob("*.py") if not path.name.startswith("__"))


def test_imports_point_one_way_and_only_the_edges_touch_git_or_the_terminal():
    faults = []
    for path in MODULES:
        layer = path.relative_to(PROJECT / "gitnotebook").parts[0].removesuffix(".py")
        nodes = list(ast.walk(ast.parse(path.read_text())))
        imported = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
        imported += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        for top, *rest in (name.split(".") for name in imported):
            points_up = top == "gitnotebook" and rest and LAYERS.index(rest[0]) > LAYERS.index(layer)
            if points_up or {"pygit2": "git", "click": "cli"}.get(top, layer) != layer:
                faults.append(f"{path.name} imports {top}.{rest}")
        if layer != "cli" and any(isinstance(node, ast.Name) and node.id == "print" for node in nodes):
            faults.append(f"{path.name} prints")
    assert MODULES and not faults
