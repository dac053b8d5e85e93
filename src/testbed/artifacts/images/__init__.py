"""The images that sandboxes run, on the control node: what is in each, and their cache."""
