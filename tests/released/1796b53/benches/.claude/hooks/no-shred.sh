#!/usr/bin/env bash
grep -q shred || exit 0
exit 2
