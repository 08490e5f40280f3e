"""Running methods on damaged copies of a network, and comparing them."""
