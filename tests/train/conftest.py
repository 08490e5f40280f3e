import logging
import shlex
import sys

import pytest

from lpcd.train.__main__ import main


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Run the command in this process and an empty folder, and return the folder of its results."""
    monkeypatch.chdir(tmp_path)
    # A test that needs a download then fails at once, because this cache cannot be made.
    (tmp_path / "no-downloads").touch()
    monkeypatch.setenv("LPCD_DATA_DIR", str(tmp_path / "no-downloads"))
    loggers = [logging.getLogger(name) for name in ("", "lpcd")]
    before = [(logger.level, logger.handlers[:]) for logger in loggers]

    def run(arguments, folder="run"):
        monkeypatch.setattr(sys, "argv", ["train", *shlex.split(arguments), f"hydra.run.dir={folder}"])
        main()
        return tmp_path / folder

    yield run
    for logger, (level, handlers) in zip(loggers, before, strict=True):
        logger.setLevel(level)
        logger.handlers[:] = handlers
