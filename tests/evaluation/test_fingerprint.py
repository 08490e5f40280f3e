import importlib
import sys

import pytest

import lpcd
from lpcd.evaluation.fingerprint import code_digest

SOURCES = {
    "mine/__init__.py": "",
    "mine/helpers.py": "SCALE = 1\ndef used(): return SCALE\ndef unused(): return 2\n",
    "mine/late.py": "def step(): return 3\n",
    "mine/methods.py": (
        "from .helpers import used\n"
        "def first(graph):\n    from mine import late\n    return used() + late.step()  # note\n"
        "def second(graph): return 4\n"
    ),
}


@pytest.fixture
def package(tmp_path, monkeypatch):
    (tmp_path / "mine").mkdir()
    for name, text in SOURCES.items():
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path / "mine", importlib.import_module("mine.methods")
    for name in [name for name in sys.modules if name.partition(".")[0] == "mine"]:
        del sys.modules[name]


@pytest.mark.parametrize(
    ("file", "old", "new", "changes"),
    [
        ("methods.py", "used() +", "used() -", True),
        ("helpers.py", "return SCALE", "return -SCALE", True),
        ("helpers.py", "SCALE = 1", "SCALE = 5", True),
        ("late.py", "3", "5", True),
        ("methods.py", "# note", "# another note\n", False),
        ("methods.py", "return 4", "return 5", False),
        ("methods.py", "def second", "import json\ndef third(graph): pass\ndef second", False),
        ("helpers.py", "return 2", "return 5", False),
    ],
)
def test_only_an_edit_to_what_a_method_uses_changes_its_digest(package, file, old, new, changes):
    folder, methods = package
    alone, nested = lpcd.make_detector(methods.first), lpcd.make_detector("cdlp", detector=methods.first)
    before = code_digest(alone), code_digest(nested)
    (folder / file).write_text((folder / file).read_text().replace(old, new))
    assert (code_digest(alone) != before[0], code_digest(nested) != before[1]) == (changes, changes)


def test_functions_from_one_factory_differ_and_follow_their_own_module(package):
    folder, methods = package
    (folder / "made.py").write_text("from functools import partial\nfrom .methods import second\na = partial(second)")
    digests = {code_digest(methods.second, f"mine.made.{name}") for name in "ab"}
    (folder / "made.py").write_text("from .methods import second\na = second")
    assert len(digests | {code_digest(methods.second, "mine.made.a")}) == 3


def test_methods_that_share_a_file_have_digests_of_their_own():
    assert code_digest(lpcd.make_detector("louvain")) != code_digest(lpcd.make_detector("leiden"))
