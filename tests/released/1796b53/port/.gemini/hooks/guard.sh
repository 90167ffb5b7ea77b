#!/usr/bin/env bash
grep -q publish || exit 0
echo 'No publishing.' >&2
exit 2
