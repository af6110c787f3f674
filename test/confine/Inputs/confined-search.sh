#!/bin/bash
# Runs `optimize` as a normal user on a project whose build and program write
# everywhere, and fails if any of that user's files changes. The arguments go to
# `optimize`.
set -euo pipefail
inputs=$(dirname "$(realpath "$0")")
# shellcheck source=test/confine/Inputs/normal-user.sh
. "$inputs/normal-user.sh" "$inputs"
as_user ./places.sh "$scratch"
as_user sh -c 'git init -q && git add writer.c &&
  git -c user.name=test -c user.email=test@example.org commit -qm first'
mark=${top##*/}.mark
user_files >"$top/before"
for wrong in none large; do
  as_user env WRONG=$wrong loopsmith optimize --force -o "$top/out" "$@" \
    --only specialize,restructure --build "make MARK=$mark" \
    -- "$home/.local/bin/writer" "$scratch" 2>&1 || cat "$top"/out/*.log
  grep '"confinement"' "$top/out/optimize.json"
done
user_files | diff "$top/before" -
for folder in /tmp /var/tmp /dev/shm; do
  test ! -e "$folder/$mark"
done
echo "nothing changed"
