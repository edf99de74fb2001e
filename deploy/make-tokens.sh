#!/bin/sh
# Makes the gateway's token and Prometheus's at the first start, and keeps them in the folder that they share.
set -eu
umask 077
cd "$TRANSOM_HOME"

until transom token list >/dev/null; do sleep 1; done

if [ ! -s prometheus.token ]; then
  transom token create prometheus --role viewer >prometheus.token
fi
if [ ! -s config.toml ]; then
  token=$(transom token create gateway --role agent)
  echo "token = \"$token\"" >config.toml
fi
