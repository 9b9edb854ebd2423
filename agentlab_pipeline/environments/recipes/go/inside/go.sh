#!/bin/sh
# Go, with the environment's modules and compiled packages.
export GOROOT=@GOROOT@ GOMODCACHE=/opt/environment/mod GOPROXY=off GOSUMDB=off GOTOOLCHAIN=local
export GOCACHE="${GOCACHE:-/tmp/go-cache}"
# Go must be able to write its cache, so this one is made of links.
if [ ! -e "$GOCACHE" ] && new=$(mktemp -d "$GOCACHE.XXXXXX" 2>/dev/null); then
    cp -Rs --no-preserve=mode /opt/environment/.go-cache/. "$new"
    # Or else Go would delete them all as too old.
    date +%s >"$new/trim.txt"
    mv -T "$new" "$GOCACHE" 2>/dev/null || rm -rf "$new"
fi
exec "$GOROOT/bin/go" "$@"
