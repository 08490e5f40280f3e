"""``python -m lpcd.train``."""

from lpcd.startup import preload


def main() -> None:
    import hydra

    from lpcd.train.catalog import CONF
    from lpcd.train.job import run

    hydra.main(str(CONF), "config", version_base="1.3")(run)()


if __name__ == "__main__":
    preload("lpcd.train.supervisor")
    main()
