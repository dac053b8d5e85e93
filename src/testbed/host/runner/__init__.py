"""The program that measures a plan on a host. It starts in `supervisor`."""
