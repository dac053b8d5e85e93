---
testbed_allow_reboot: false
