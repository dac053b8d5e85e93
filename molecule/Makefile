# Two lanes side by side, for `make test` and `make test-vm`. Called from the project's root.
SHELL := bash
.SHELLFLAGS := -o pipefail -c
.PHONY: test default others test-vm vm-x86_64 vm-aarch64
LABELLED = </dev/null 2>&1 | sed --unbuffered 's/^/[$@] /'

test: default others

default:
	@time MAKEFLAGS= make --no-print-directory scenario $(LABELLED)

others:
	@time MAKEFLAGS= make --no-print-directory lint unit workloads $(LABELLED)

test-vm: vm-x86_64 vm-aarch64

vm-x86_64 vm-aarch64:
	@time molecule test $(MOLECULE) --scenario-name $@ $(LABELLED)
