import sys

import pytest
from pytorch_lightning.loggers.logger import DummyLogger

from lpcd.evaluation.tracking import tracking


class Disconnected(DummyLogger):
    def finalize(self, status):
        raise ConnectionResetError


def test_a_logger_that_cannot_close_does_not_turn_a_requeue_into_a_failure():
    with pytest.raises(SystemExit), tracking(Disconnected(), {}):
        sys.exit(-1)


def test_after_finished_work_that_error_is_reported():
    with pytest.raises(ConnectionResetError), tracking(Disconnected(), {}):
        pass
