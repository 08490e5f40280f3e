"""The researcher's command, ``python -m lpcd.train``: the only part of lpcd that knows Hydra."""
