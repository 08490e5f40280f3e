"""The defaults of the checks on a user's own graph. This module imports nothing, so that help can show them at once."""

DEFAULT_COMPARED = ("joint", "leiden", "louvain", "infomap", "ecg")
DEFAULT_HIDDEN = 0.1
DEFAULT_COPIES = 5
