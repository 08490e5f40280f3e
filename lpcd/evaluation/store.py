"""Finished batches, each filed under a hash of all that decided it."""

import json
import pickle
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch

FORMAT = 1


@dataclass(frozen=True)
class Store:
    """A folder that runs and jobs share. An entry appears whole or not at all, so a kill at any moment is safe."""

    folder: Path

    def load(self, key: dict[str, Any]) -> Any | None:
        """Return the entry for this key, or None if it is absent or unreadable."""
        try:
            return torch.load(self._path(key), weights_only=True)
        except (OSError, EOFError, RuntimeError, pickle.UnpicklingError):
            return None

    def save(self, key: dict[str, Any], entry: Any) -> None:
        path = self._path(key)
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(f".{uuid4().hex}")
        torch.save(entry, draft)
        draft.replace(path)

    def _path(self, key: dict[str, Any]) -> Path:
        text = json.dumps(key, sort_keys=True, default=repr)
        return self.folder / f"v{FORMAT}" / f"{sha256(text.encode()).hexdigest()[:32]}.pt"
