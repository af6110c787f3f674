#!/bin/bash
# Makes the files that writer.c expects. $1 is a scratch folder.
set -eu
mkdir "$1/data"
ln -s "$1/data" linked
for file in ~/in-home in-project linked/large ../beside "$1/in-scratch" old \
  ../stale ../private; do
  echo 0 >"$file"
done
truncate -s 1M linked/large
chmod 600 ../private
