#!/bin/bash
# Sourced by a test. Makes a home for a user who is not root, with an
# installation of Loopsmith, the folder $1 as ~/project, and $scratch beside it.
# `as_user COMMAND` then runs in ~/project. FAILING_BWRAP may name a program
# to stand in for bubblewrap.

top=$(mktemp -d -p /tmp)
scratch=$(mktemp -d -p /var/tmp)
trap 'chmod -R u+w "$top" "$scratch"; rm -rf "$top" "$scratch"' EXIT
home=$top/home
mkdir -p "$home" "$top/bin" "$top/lib" "$top/tmp"
cp -r "$1" "$home/project"
cp "$BUILD/bin/loopsmith" "$top/bin"
cp -r "$BUILD"/lib/*loopsmith* "$top/lib"
[[ -z ${FAILING_BWRAP-} ]] || cp "$FAILING_BWRAP" "$top/bin"
cd "$home/project" || exit

become=()
if ((EUID == 0)); then
  chown -R 65534:65534 "$top" "$scratch"
  become=(setpriv --reuid=65534 --regid=65534 --clear-groups)
fi

as_user() {
  "${become[@]}" env HOME="$home" TMPDIR="$top/tmp" PATH="$top/bin:$PATH" \
    XDG_CACHE_HOME="$top/cache" "$@"
}

# Prints all that the user has, apart from Loopsmith's own results.
user_files() {
  find "$home" "$scratch" "$top/tmp" -mindepth 1 -printf '%p %y %m %l\n' \
    -type f -printf '%T@\n' -exec cksum {} \;
}
