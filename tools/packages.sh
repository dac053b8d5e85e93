#!/bin/sh
# Installs the packages of missing programs, and says so. Arguments: PROGRAM=PACKAGE, or PACKAGE.
set -eu
PATH=$PATH:/usr/sbin:/sbin

missing=
for pair in "$@"; do
    case $pair in
        *=*) command -v "${pair%%=*}" >/dev/null && continue ;;
        *) dpkg-query -W -f='${Status}' "$pair" 2>/dev/null | grep -q 'ok installed' && continue ;;
    esac
    missing="$missing ${pair#*=}"
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "Install these first; only on Debian and Ubuntu is that done for you:$missing" >&2
    exit 1
fi
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
echo "==> Installing with ${sudo:+sudo }apt-get:$missing"
$sudo apt-get -q update
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qy \
    --no-install-recommends --no-remove -o DPkg::Lock::Timeout=600 install $missing
