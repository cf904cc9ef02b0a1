#!/usr/bin/env bash
# Checks the manifests with a real API server's strict dry run, on loopback. It needs no cluster, and runs no pod.
# ETCD, KUBE_APISERVER and KUBECTL may each hold a command, such as an emulator and a program.
set -euo pipefail
cd "$(dirname "$0")"
read -ra etcd <<<"${ETCD:-etcd}"
read -ra apiserver <<<"${KUBE_APISERVER:-kube-apiserver}"
read -ra client <<<"${KUBECTL:-kubectl}"
port=${FIRST_PORT:-10470}
work=$(mktemp -d)
pids=()
trap 'kill -KILL "${pids[@]}" 2>/dev/null; wait 2>/dev/null; rm -rf "$work"' EXIT

token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >"$work/tokens.csv"
openssl genrsa -out "$work/accounts.key" 2048 2>/dev/null
store=http://127.0.0.1:$((port + 1))

# etcd 3.4 starts on Arm only when told to.
ETCD_UNSUPPORTED_ARCH=arm64 "${etcd[@]}" --data-dir "$work/etcd" --listen-client-urls "$store" \
  --advertise-client-urls "$store" --listen-peer-urls "http://127.0.0.1:$((port + 2))" >"$work/etcd.log" 2>&1 &
pids+=($!)
"${apiserver[@]}" --etcd-servers "$store" --bind-address 127.0.0.1 --secure-port "$port" \
  --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/24 \
  --cert-dir "$work/certs" --token-auth-file "$work/tokens.csv" --service-account-issuer https://localhost \
  --service-account-key-file "$work/accounts.key" --service-account-signing-key-file "$work/accounts.key" \
  >"$work/apiserver.log" 2>&1 &
pids+=($!)

kube() {
  "${client[@]}" --kubeconfig /dev/null --cache-dir "$work/cache" --server "https://127.0.0.1:$port" \
    --certificate-authority "$work/certs/apiserver.crt" --token "$token" "$@"
}
dry_run() { kube apply --dry-run=server --validate=strict --warnings-as-errors -f -; }

until kube get --raw /readyz >/dev/null 2>&1; do
  if ((SECONDS > 400)) || ! kill -0 "${pids[1]}"; then
    tail "$work/etcd.log" "$work/apiserver.log" >&2
    exit 1
  fi
  sleep 5
done
kube version
kube kustomize kubernetes >"$work/all.yaml"
# A dry run needs the namespace to exist, and its labels bring in the Pod Security checks.
kube create --namespace grandstand --save-config -f kubernetes/namespace.yaml
dry_run <"$work/all.yaml"

if sed 's/completionMode:/completionMood:/' "$work/all.yaml" | dry_run >/dev/null 2>&1; then
  echo 'The server accepted a misspelt field, so this check proves nothing.' >&2
  exit 1
fi
echo 'The manifests pass, and a misspelt field is refused.'
