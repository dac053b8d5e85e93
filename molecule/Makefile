# Two jobs at a time, for `make test` and `make test-vm`. Called from the project's root.
SHELL := bash
.SHELLFLAGS := -o pipefail -c
.PHONY: test scenario workloads test-faults checks test-vm vm-x86_64 vm-aarch64
LABELLED = </dev/null 2>&1 | sed --unbuffered 's/^/[$@] /'

# Each starts when a job is free. The short one comes last, so that both jobs end at about the same
# time, and test-faults finds the workload image in the cache that the scenarios share.
test: scenario workloads test-faults checks

scenario workloads test-faults:
	@time MAKEFLAGS= make --no-print-directory $@ $(LABELLED)

checks:
	@time MAKEFLAGS= make --no-print-directory lint unit disks $(LABELLED)

test-vm: vm-x86_64 vm-aarch64

vm-x86_64 vm-aarch64:
	@time molecule test $(MOLECULE) --scenario-name $@ $(LABELLED)
