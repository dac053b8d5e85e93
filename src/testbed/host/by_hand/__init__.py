"""Using a provisioned host by hand: runtime names, smoke containers and `testbed-run`."""
