#!/bin/sh
# An interactive agent's hook. It leaves its input for report.js, and never fails, which would block the agent.
file=$(mktemp /sandbox/reports/XXXXXXXX) && cat >"$file" && mv "$file" "$file.json"
exit 0
