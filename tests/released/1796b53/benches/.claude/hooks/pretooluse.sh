#!/usr/bin/env bash
grep -q deploy || exit 0
exit 2
