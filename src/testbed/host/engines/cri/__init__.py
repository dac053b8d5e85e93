"""Kubernetes' container runtime interface (CRI): what the engines that are driven by it share."""
