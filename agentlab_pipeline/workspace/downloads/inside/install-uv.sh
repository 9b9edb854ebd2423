#!/bin/sh
# Stands in for uv's install script. It puts Agent Lab's uv where that one would put its own.
set -eu
before_0_5=

folder=${UV_INSTALL_DIR:-${CARGO_DIST_FORCE_INSTALL_DIR:-${UV_UNMANAGED_INSTALL:-}}}
if [ -n "$before_0_5" ] || [ "$folder" = "${CARGO_HOME:-$HOME/.cargo}" ]; then
  folder=${folder:-${CARGO_HOME:-$HOME/.cargo}}
  programs=$folder/bin
else
  folder=${folder:-${XDG_BIN_HOME:-${XDG_DATA_HOME:+$XDG_DATA_HOME/../bin}}}
  folder=${folder:-$HOME/.local/bin}
  programs=$folder
fi

mkdir -p "$programs"
for name in uv uvx; do
  rm -f "$programs/$name"
  ln -s "/opt/sandbox/downloads/$name" "$programs/$name"
done

quoted() {
  printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"
}
printf 'export PATH=%s:"$PATH"\n' "$(quoted "$programs")" > "$folder/env"
case "${UV_NO_MODIFY_PATH:-}${INSTALLER_NO_MODIFY_PATH:-}${UV_UNMANAGED_INSTALL:-}" in
  '' | 0)
    for profile in "$HOME/.profile" "$HOME/.bashrc"; do
      printf '\n. %s\n' "$(quoted "$folder/env")" >> "$profile" || true
    done
    ;;
esac
echo "installed uv and uvx to $programs"
