#!/bin/sh
# Tests the example scripts. It needs holdfast on the PATH, and no cluster.
set -eu
cd "$(dirname "$0")"

for name in keep-by-prefix keep-larger keep-yaml-field; do
  holdfast try --script "../$name.yaml" --template "$name/template.yaml" --member "$name/member.yaml" --expect "$name/expected.yaml"
done

name=pause-until-approved
holdfast try --script "../$name.yaml" --template "$name/unapproved.yaml" --expect-paused
holdfast try --script "../$name.yaml" --template "$name/approved.yaml" --expect-paused=false
