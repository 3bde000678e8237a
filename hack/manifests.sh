#!/usr/bin/env bash
# Prints the chart with its default values as plain YAML. Hooks are left out: kubectl would run them at once.
set -euo pipefail
echo '# Rendered from deploy/chart by `make manifests`. Do not edit.'
# Versions of Helm differ in their empty lines.
helm template holdfast "$(dirname "$0")/../deploy/chart" --namespace karmada-system --no-hooks |
  sed -e '/^# Source:/d' -e '/managed-by: Helm$/d' -e '/helm.sh\/chart:/d' -e '/^$/d'
