#!/bin/sh
# Stands in for pnpm and Yarn, which could install nothing here: it runs a project's scripts and programs.
while [ "$1" = run ] || [ "$1" = -s ] || [ "$1" = --silent ]; do shift; done
PATH="$PWD/node_modules/.bin:$PATH"
case "${1:-install}" in
install | i) echo "The packages are installed already." && exit ;;
add | remove | dlx) echo "There is no network, so the packages cannot be changed." >&2 && exit 1 ;;
exec) shift && exec "$@" ;;
esac
if node -e 'process.exit(+!require("./package.json").scripts?.[process.argv[1]])' -- "$1" 2>/dev/null; then
    name=$1 && shift
    [ "$1" = -- ] && shift
    exec npm run "$name" -- "$@"
fi
exec "$@"
