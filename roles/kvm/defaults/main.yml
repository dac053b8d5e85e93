---
kvm_virtiofs: true
