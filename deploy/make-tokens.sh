#!/bin/sh
# Makes the gateway's token and Prometheus's at the first start, and keeps them in the folder that they share.
set -eu
umask 077
cd "$TRANSOM_HOME"

tries=0
until transom token list >/dev/null; do
  tries=$((tries + 1))
  [ "$tries" -lt 60 ] || exit 1
  sleep 1
done

# The database may have outlived the folder, and with it a token whose secret is lost.
replace() {
  transom token revoke "$1" >/dev/null 2>&1 || true
  transom token create "$1" --role "$2"
}

if [ ! -s prometheus.token ]; then
  replace compose-prometheus viewer >prometheus.token
fi
if [ ! -s config.toml ]; then
  token=$(replace compose-gateway agent)
  echo "token = \"$token\"" >config.toml
fi
