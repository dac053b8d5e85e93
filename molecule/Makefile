# The two emulated machines, side by side. Called by `make test-vm`, from the project's root.
SHELL := bash
.SHELLFLAGS := -o pipefail -c
.PHONY: all vm-x86_64 vm-aarch64

all: vm-x86_64 vm-aarch64

vm-x86_64 vm-aarch64:
	@time molecule test --scenario-name $@ </dev/null 2>&1 | sed --unbuffered 's/^/[$@] /'
