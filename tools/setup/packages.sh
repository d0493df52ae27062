#!/bin/sh
# Usage: packages.sh PACKAGE...
# Installs the Debian packages that are missing or, without the right to, prints the command.
# On other systems it does nothing.
set -eu

command -v dpkg-query >/dev/null || exit 0

missing=
for package in "$@"; do
  dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
    missing="$missing $package"
done
[ -n "$missing" ] || exit 0

install="apt-get update && apt-get install -y --no-install-recommends$missing"
if [ "$(id -u)" = 0 ]; then
  as_root=
elif sudo -n true 2>/dev/null; then
  as_root=sudo
else
  printf 'Some packages are missing. Install them with:\n\n  sudo sh -c "%s"\n\n' "$install" >&2
  exit 1
fi
echo "Installing$missing"
$as_root env DEBIAN_FRONTEND=noninteractive sh -c "$install" >/dev/null
