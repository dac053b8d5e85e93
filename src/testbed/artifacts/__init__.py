"""The files that hosts are sent: downloads, bundles, images and the runner."""
