#!/bin/bash
# Compiles the packages in imports.txt into the cache. Those that fail are left for the tests to report.
mkdir -p "$GOCACHE"
xargs -a /workspace/imports.txt go list -e -f '{{if not (or .Error .DepsErrors)}}{{.ImportPath}}{{end}}' |
    xargs -r go build
# The files of zips are unpacked already. Without its README, the cache is not taken for a build of the project.
if [ -d "$GOMODCACHE/cache/download" ]; then
    find "$GOMODCACHE/cache/download" -type f \( -name '*.zip' -o -name '*.lock' \) -delete
fi
rm -f "$GOCACHE/README" "$GOCACHE/trim.txt"
