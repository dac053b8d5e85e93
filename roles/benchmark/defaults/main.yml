---
benchmark_provision: true
