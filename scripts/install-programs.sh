#!/bin/bash
# Installs what this machine lacks of the named groups: installers, run, test, browser.
set -euo pipefail

missing=()
# The sandbox sees only the system's folders, so a copy elsewhere on PATH does not count.
in_system() { PATH=/usr/local/bin:/usr/bin:/bin command -v "$1" >/dev/null; }
on_path() { command -v "$1" >/dev/null; }
has_font() { [[ -n $(find /usr/share/fonts -name "$1" -print -quit 2>/dev/null) ]]; }
has_chromium() { .venv/bin/python -c 'from agentlab_pipeline.toolchain import programs; programs.find_chromium()' 2>/dev/null; }
# Ubuntu's Chromium is a snap, which cannot run in the sandbox.
is_ubuntu() { grep -qi '^ID.*ubuntu' /etc/os-release; }

for group in "$@"; do
  case $group in
    installers)
      in_system python3 || missing+=(python3)
      [[ -x .venv/bin/pip ]] || "${PYTHON:-python3}" -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
      on_path npm || missing+=(npm)
      [[ -e /etc/ssl/certs/ca-certificates.crt ]] || missing+=(ca-certificates)
      ;;
    run)
      on_path bwrap || missing+=(bubblewrap)
      in_system git || missing+=(git)
      in_system rg || missing+=(ripgrep)
      in_system curl || missing+=(curl)
      in_system ps || missing+=(procps)
      has_font 'DejaVuSans.*' || missing+=(fonts-dejavu-core)
      has_font 'NotoSansCJK*' || missing+=(fonts-noto-cjk)
      [[ -n ${AGENTLAB_CHROMIUM:-} ]] || is_ubuntu || on_path chromium || missing+=(chromium)
      ;;
    test)
      compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null || on_path initdb || missing+=(postgresql)
      on_path redis-server || missing+=(redis-server)
      in_system go || missing+=(golang-go)
      in_system gotestsum || missing+=(gotestsum)
      in_system buildah || missing+=(buildah)
      on_path skopeo || missing+=(skopeo)
      on_path patchelf || missing+=(patchelf)
      in_system busybox || missing+=(busybox-static)
      on_path docker-registry || missing+=(docker-registry)
      on_path mmdebstrap || missing+=(mmdebstrap)
      [[ -e /usr/share/keyrings/debian-archive-keyring.gpg ]] || missing+=(debian-archive-keyring)
      ;;
    browser)
      has_chromium || .venv/bin/playwright install --with-deps --no-shell chromium
      ;;
    *)
      echo "There is no group named $group." >&2
      exit 2
      ;;
  esac
done

((${#missing[@]})) || exit 0

as_root=()
((EUID == 0)) || as_root=(sudo)
if ! on_path apt-get || ! on_path "${as_root[0]:-apt-get}"; then
  echo "Install these as root, then run make again (the names are Debian's): ${missing[*]}" >&2
  exit 1
fi

echo "Installing ${missing[*]}"
apt_get=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3)
# One unreachable third-party source fails the update, though the distribution's own lists arrived.
"${apt_get[@]}" update || true
"${apt_get[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
