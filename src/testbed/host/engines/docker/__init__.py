"""Docker: the engine, and the provisioning of its daemon."""
