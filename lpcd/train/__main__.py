import hydra

from lpcd.train.catalog import CONF
from lpcd.train.job import run

main = hydra.main(str(CONF), "config", version_base="1.3")(run)

if __name__ == "__main__":
    main()
