---
testbed_suite: mine.yml
testbed_pins: debian13
testbed_stand_ins: false
testbed_storage:
  tmpfs: {size: 128m}
testbed_tuning: {governor: performance, turbo: false, transparent_hugepages: never}
testbed_components:
  mine:
    version: "1"
    file: mine
    digests:
      amd64: sha256:99dd6509e84ba5e391a0abba693ebaa40f3112fc46276f9b2788c9dcb4aedfb9
testbed_variants:
  mine: {runtime: mine, isolation: shared-kernel}
