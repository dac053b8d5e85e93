"""The runner: the program that carries out a plan on a host. It starts in `supervisor`."""
