#!/bin/sh
# Installs a Go that can build the gVisor of the pin set gvisor-go. Run from the project's root.
# An older Go fetches a newer one as a module, and verifies it against Go's checksum database.
set -eu
NEEDED=go1.25.5
FETCHED=go1.26.8
PATH=$PWD/.venv/bin:$PATH

tools/packages.sh go=golang-go ca-certificates
if printf '%s\n' "$NEEDED" "$(go env GOVERSION)" | sort --version-sort --check=quiet; then
    exit 0
fi

echo "==> Fetching $FETCHED into .venv, since $(go env GOVERSION) is older than $NEEDED"
module=golang.org/toolchain@v0.0.1-$FETCHED.$(go env GOHOSTOS)-$(go env GOHOSTARCH)
scratch=$(mktemp -d "$PWD/.venv/go.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
checksums=$(go env GOSUMDB)
[ "$checksums" != off ] || checksums=sum.golang.org
# An empty GONOSUMDB would fall back to the user's list of modules that are not verified.
(cd "$scratch" && GOPATH=$scratch GOMODCACHE=$scratch GOFLAGS=-modcacherw GOSUMDB=$checksums \
    GONOSUMDB=none.invalid go mod download "$module")

# A module has no executable files and no go.mod below its top.
chmod -R +x "$scratch/$module/bin" "$scratch/$module/pkg/tool"
find "$scratch/$module" -name _go.mod -execdir cp _go.mod go.mod ';'
rm -rf .venv/go
mv "$scratch/$module" .venv/go
ln -sf ../go/bin/go .venv/bin/go
