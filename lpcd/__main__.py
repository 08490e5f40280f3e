"""``python -m lpcd``, which is the ``lpcd`` command."""

from lpcd.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
