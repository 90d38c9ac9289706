"""A Munin in software. The interface is `physics` for the mock and simulations, and `serving` for `munin emulate`."""
