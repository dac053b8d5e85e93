SUITE ?= quick
SCALE ?= 1
MIRROR ?= http://deb.debian.org/debian

export PATH := $(CURDIR)/.venv/bin:$(PATH)
export MIRROR
export LAB_FILES
# Where that is set, Ansible and SciPy are compiled anew at each of their many starts.
unexport PYTHONDONTWRITEBYTECODE
BIN := .venv/bin

.PHONY: demo bench variables test test-faults test-vm test-microvm test-lab vm-tools lint unit scenario workloads setup host-tools go browser clean
.NOTPARALLEL:

demo: setup host-tools $(if $(filter smoke standard full nishimura2021 debab2020 wang2018,$(SUITE)),go)
	@$(BIN)/python -m tools.disposable up demo --mirror "$$MIRROR"
	@$(BIN)/ansible-playbook site.yml -i inventories/demo \
		-e 'testbed_suite="$(SUITE)"' -e 'testbed_scale="$(SCALE)"' \
		-e 'testbed_debian_mirror="$(MIRROR)"' </dev/null

test: setup host-tools go browser
	@rm -rf .hosts/cache
	@$(MAKE) --no-print-directory --jobs=2 --file=molecule/Makefile test

lint: setup
	$(BIN)/ansible-lint </dev/null
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

unit: setup browser
	$(BIN)/pytest tests

workloads: setup host-tools go
	$(BIN)/molecule test $(MOLECULE) --scenario-name workloads </dev/null

scenario: setup host-tools
	$(BIN)/molecule test $(MOLECULE) </dev/null

test-faults: setup host-tools
	$(BIN)/molecule test $(MOLECULE) --scenario-name faults </dev/null

bench: setup host-tools
	@$(BIN)/uv sync --quiet --frozen --inexact --group bench
	@$(BIN)/python -m tools.bench $(ROWS) --mirror "$$MIRROR" </dev/null

variables: setup
	@$(BIN)/python -m tools.variables >docs/variables.md

test-vm: setup vm-tools
	@tools/packages.sh qemu-system-arm qemu-user-static fdtput=device-tree-compiler
	@$(MAKE) --no-print-directory --jobs=2 --keep-going --file=molecule/Makefile test-vm

test-microvm: setup
	@$(BIN)/python -m tools.guest_files check
	@$(MAKE) --no-print-directory vm-tools
	@tools/packages.sh zstd=zstd cpio=cpio kmod
	$(BIN)/molecule test $(MOLECULE) --scenario-name microvm </dev/null

test-lab: setup host-tools
	@$(BIN)/python -m tools.lab_files check
	@tools/packages.sh zstd=zstd bzip2=bzip2
	$(BIN)/molecule test $(MOLECULE) --scenario-name lab </dev/null

vm-tools:
	@tools/packages.sh mmdebstrap=mmdebstrap ssh=openssh-client debian-archive-keyring \
		qemu-system-x86 sfdisk=fdisk debugfs=e2fsprogs

setup: .venv/.installed

.venv/.installed: pyproject.toml uv.lock
	@tools/setup.sh
	@touch $@

host-tools:
	@tools/packages.sh podman=podman runc=runc iptables=iptables mmdebstrap=mmdebstrap \
		ssh=openssh-client debian-archive-keyring

# For the pin set gvisor-go.
go:
	@tools/packages.sh go=golang-go

browser:
	@tools/packages.sh chromium=chromium

clean: setup
	@$(BIN)/python -m tools.disposable clean
