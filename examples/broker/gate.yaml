# Gates one nats-server, with JetStream, against another. After scripts/build:
#
#   build/tare gate examples/broker/gate.yaml --out /tmp/broker-run
#
# Both sides are the same server here. To see a fail, give the candidate FLAGS: --trace,
# which logs every message, some 500 MB in all. To gate a build of your own, change its SERVER.
name: broker-v1
rounds: {min: 10, max: 100}
max_time: 5m
warmup: 1

reference:
  label: released
  env: {SERVER: /usr/sbin/nats-server, FLAGS: "", WORKLOAD: ../../build/examples/broker}
candidate:
  label: patched
  env: {SERVER: /usr/sbin/nats-server, FLAGS: "", WORKLOAD: ../../build/examples/broker}

services:
  - name: broker
    start: exec "$SERVER" -a 127.0.0.1 -p "$TARE_PORT" --jetstream --store_dir "$TARE_TMP" $FLAGS
    ready: $WORKLOAD --port "$TARE_PORT" --ping

cells:
  # As fast as the broker takes them. Latency here is only the length of the queue.
  - id: saturate
    run: $WORKLOAD --port "$TARE_PORT" --records 50000 --bytes 100
    timeout: 60s
    expect: {sent: 50000, consumed: 50000, duplicates: 0, errors: 0}
    budgeted: [records_per_second, services.cpu_seconds, services.peak_rss_bytes]

  # Well below that, with each record timed from when it was due.
  - id: fixed-rate
    run: $WORKLOAD --port "$TARE_PORT" --records 2500 --bytes 1024 --rate 5000
    timeout: 60s
    expect: {sent: 2500, consumed: 2500, duplicates: 0, errors: 0}
    budgeted: [latency_ms_p99, services.cpu_seconds]

budgets:
  records_per_second: {max_worse: 10%, better: higher}
  latency_ms_p99: {max_worse: 25%, slack: 2, better: lower}  # the slack is in its own unit, ms
  services.cpu_seconds: {max_worse: 10%}
  services.peak_rss_bytes: {max_worse: 15%, limit: 512MiB}
