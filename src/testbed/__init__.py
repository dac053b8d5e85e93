"""Runtime Testbed: what container isolation costs on your hardware."""
