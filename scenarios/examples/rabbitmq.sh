#!/usr/bin/env bash
# Runs Debian's RabbitMQ on loopback, with STOMP over WebSocket and MQTT. All that it writes goes when it ends.
set -euo pipefail
dir=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$dir"' EXIT

echo '[rabbitmq_mqtt, rabbitmq_web_stomp].' >"$dir/plugins"
cat >"$dir/rabbitmq.conf" <<END
listeners.tcp = none
stomp.listeners.tcp = none
mqtt.listeners.tcp.1 = 127.0.0.1:${SECOND_PORT:-1883}
web_stomp.tcp.ip = 127.0.0.1
web_stomp.tcp.port = ${PORT:-15674}
web_stomp.tcp.backlog = 4096
distribution.listener.interface = 127.0.0.1
log.console.level = error
END
export HOME=$dir RABBITMQ_MNESIA_BASE=$dir RABBITMQ_LOG_BASE=$dir RABBITMQ_LOGS=- RABBITMQ_CONF_ENV_FILE=$dir/none
export RABBITMQ_CONFIG_FILE=$dir/rabbitmq.conf RABBITMQ_ENABLED_PLUGINS_FILE=$dir/plugins
export RABBITMQ_NODENAME=example@localhost RABBITMQ_DIST_PORT=${DIST_PORT:-25673}
export ERL_EPMD_ADDRESS=127.0.0.1 ERL_EPMD_PORT=${EPMD_PORT:-4370}
# Erlang's schedulers spin while they wait, which takes the cores from viewers on the same machine.
export RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='+sbwt none +sbwtdcpu none +sbwtdio none'

# Erlang needs this name server, and would otherwise start one that outlives the script.
epmd &
/usr/lib/rabbitmq/bin/rabbitmq-server &
wait $!
