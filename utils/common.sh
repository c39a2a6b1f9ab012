# What recipes and steps both use.
# shellcheck shell=bash

log() { printf '%s: %s\n' "${0##*/}" "$*" >&2; }

die() {
  printf 'ERROR (%s) %s\n' "${0##*/}" "$*" >&2
  exit 1
}

# The names of the sets that a folder's test2enroll lists.
test_sets() { cut -d ' ' -f 1 "$1/test2enroll"; }
enrolment_sets() { cut -d ' ' -f 2 "$1/test2enroll" | sort -u; }
scored_sets() { tr ' ' '\n' < "$1/test2enroll" | sort -u; }
