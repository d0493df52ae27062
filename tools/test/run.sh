#!/bin/bash
# Usage: run.sh JOBS TEST...
# Runs test programs JOBS at a time. Prints a line for each, and the output of those that fail.
set -u

run_one() {
  local output start=$SECONDS
  if output=$("$1" 2>&1 </dev/null); then
    printf 'ok    %3ds  %s\n' $((SECONDS - start)) "$1"
  else
    printf 'FAIL  %3ds  %s\n%s\n' $((SECONDS - start)) "$1" \
      "$(grep -v '^\[ *OK \]' <<<"$output" | tail -n 100 | sed 's/^/    /')"
    return 1
  fi
}
export -f run_one

jobs=$1
shift
if [ $# = 0 ]; then
  echo "No test matches." >&2
  exit 1
fi
# shellcheck disable=SC2016
if printf '%s\0' "$@" | xargs -0 -n 1 -P "$jobs" bash -c 'run_one "$0"'; then
  echo "All $# test programs passed in ${SECONDS}s."
else
  echo "Some tests failed." >&2
  exit 1
fi
