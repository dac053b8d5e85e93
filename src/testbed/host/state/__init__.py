"""What the testbed keeps on a host: runs, their journals, the ledger and its own services."""
