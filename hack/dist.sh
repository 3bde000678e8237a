#!/usr/bin/env bash
# Usage: BUILD='go build' hack/dist.sh VERSION OS/ARCH...
set -euo pipefail
version=$1
shift
rm -rf dist/holdfast_* dist/checksums.txt
for platform in "$@"; do
  export GOOS=${platform%/*} GOARCH=${platform#*/}
  name=holdfast_${version}_${GOOS}_$GOARCH
  mkdir -p "dist/$name"
  eval "$BUILD -o dist/$name/ ./cmd/holdfast"
  cp LICENSE README.md "dist/$name"
  if [ "$GOOS" = windows ]; then
    # Git is at hand wherever this runs, and zip is not.
    git archive --format=zip --prefix="$name/" $(printf -- '--add-file=%s ' "dist/$name"/*) -o "dist/$name.zip" "$(git hash-object -t tree /dev/null)"
  else
    tar -C dist -czf "dist/$name.tar.gz" "$name"
  fi
  rm -r "dist/$name"
done
cd dist
if command -v sha256sum >/dev/null; then sha256sum holdfast_*; else shasum -a 256 holdfast_*; fi > checksums.txt
