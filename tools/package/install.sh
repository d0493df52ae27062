#!/bin/sh
# Usage: install.sh install DESTDIR PREFIX BUILD VERSION
#        install.sh uninstall DESTDIR PREFIX
set -eu

# Some shells leave the ~ of PREFIX=~/.local as it is.
case $3 in
/* | '') prefix=$3 ;;
\~ | \~/*) prefix=$HOME${3#?} ;;
*) prefix=$PWD/$3 ;;
esac
action=$1 root=$2$prefix build=${4-}

place() { # MODE SOURCE TARGET
  if [ "$action" = install ]; then
    [ -d "$root/${3%/*}" ] || install -d "$root/${3%/*}"
    install -m "$1" "$2" "$root/$3"
    echo "$root/$3"
  else
    rm -f "$root/$3"
  fi
}

[ "$action" != install ] || cat >"$build/mview.pc" <<END
prefix=$(printf %s "$prefix" | sed 's/[ "#'\''\\]/\\&/g')
includedir=\${prefix}/include
libdir=\${prefix}/lib
extension=\${libdir}/mview.so

Name: mview
Description: Real-time materialized views for SQLite
Version: $5
Requires: sqlite3 >= 3.38
Cflags: -I\${includedir}
Libs: -L\${libdir} -lmview -lm -pthread
END

place 755 "$build/bin/mview" bin/mview
place 755 "$build/mview.so" lib/mview.so
place 644 "$build/libmview.a" lib/libmview.a
place 644 "$build/mview.pc" lib/pkgconfig/mview.pc
place 644 include/mview.h include/mview.h
place 644 tools/cli/mview.1 share/man/man1/mview.1
