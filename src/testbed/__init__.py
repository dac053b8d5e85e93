"""Runtime Testbed: what container isolation costs on your hardware."""

from . import moved

moved.install()
