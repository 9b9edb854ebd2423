#!/bin/bash
# Runs as root of a user namespace, in the sandbox. Leaves the image's files in `root`, and prints its description.
# The first argument is the image to unpack. Any others are for the build that makes it.
set -euo pipefail
image=$1
shift
exec 3>&1 >&2

mkdir -p tmp probe/{lower,upper,work,merged}
driver=vfs
# `volatile` spares a sync of the whole disk at the end.
layers=lowerdir=probe/lower,upperdir=probe/upper,workdir=probe/work
if mount -t overlay -o "userxattr,volatile,$layers" overlay probe/merged 2>/dev/null; then
  driver=overlay
fi
export HOME=$PWD/tmp TMPDIR=$PWD/tmp XDG_RUNTIME_DIR=$PWD/tmp BUILDAH_ISOLATION=chroot
buildah=(buildah --root "$PWD/storage" --runroot "$PWD/tmp/run" --storage-driver "$driver" --registries-conf /dev/null)
policy=(--signature-policy "${BASH_SOURCE%/*}/policy.json")

shopt -s nullglob
for base in /opt/bases/*; do
  id=$("${buildah[@]}" pull --quiet "${policy[@]}" "dir:$base")
  "${buildah[@]}" tag "$id" "localhost/${base##*/}"
done
if (($#)); then
  "${buildah[@]}" build --pull-never --format docker "${policy[@]}" --tag "$image" "$@" </dev/null
fi

container=$("${buildah[@]}" from --pull-never "${policy[@]}" "$image")
files=$("${buildah[@]}" mount "$container")
cp -RPT --preserve=mode,timestamps,links "$files" root
rm -df root/.agentlab-build root/etc/apt/apt.conf.d/zz-agentlab-build 2>/dev/null || true
"${buildah[@]}" inspect --type image "$image" >&3
