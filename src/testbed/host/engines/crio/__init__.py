"""CRI-O: the engine, and the provisioning of its daemon."""
