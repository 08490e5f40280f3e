"""Networks, one per member of a batch, and the Lightning modules that train them."""
