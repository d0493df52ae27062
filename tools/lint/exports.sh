#!/bin/bash
# Usage: exports.sh SHARED STATIC
# Checks that both libraries define the functions of include/mview.h, and no other global name.
set -euo pipefail

declared() {
  grep -oE '\b(mview_[a-z_]+|sqlite3_mview_init)\([a-z]' include/mview.h | cut -d '(' -f 1 | sort -u
}

defined() {
  nm --defined-only "$@" | awk 'NF == 3 { print $3 }' | sort -u
}

diff -u --label include/mview.h --label "$1" <(declared) <(defined --dynamic "$1")
diff -u --label include/mview.h --label "$2" <(declared) <(defined --extern-only "$2")
