#!/bin/sh
# Stands in for `igc_opt` in a RUN line: llc lowers the IR on standard input, and the example pass
# runs on the result. The arguments are igc_opt's own, and mean nothing here.
set -e
llc=$(command -v llc-22 || echo llc)
mir=$(sed 's/spir_kernel //' | "$llc" -mtriple=aarch64 -O0 -global-isel -stop-after=irtranslator -o -)
printf '%s\n' "$mir" | mirkit llc -x mir -o /dev/null -run-pass=match-common-kernel-patterns \
  --plugin "$(dirname "$0")/match_common_kernel_patterns.py"
