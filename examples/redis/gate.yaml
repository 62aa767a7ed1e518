# Gates one redis-server against another, with redis-benchmark as the load and no script between:
#
#   tare gate examples/redis/gate.yaml --out /tmp/redis-run
#
# Both sides are the same server here. To see a fail, give the candidate
# FLAGS: --hash-max-ziplist-entries 100000, which makes each HSET search a list.
# To gate a build of your own, change its SERVER.
name: redis-v1
rounds: {min: 10, max: 100}
max_time: 5m

reference:
  label: released
  env: {SERVER: redis-server, FLAGS: ""}
candidate:
  label: patched
  env: {SERVER: redis-server, FLAGS: ""}

services:
  - name: redis
    start: exec "$SERVER" --bind 127.0.0.1 --port "$TARE_PORT" --dir "$TARE_TMP" --save "" $FLAGS
    ready: redis-cli -h 127.0.0.1 -p "$TARE_PORT" ping

cells:
  # Each row of the CSV becomes a cell: load/GET and load/HSET.
  - id: load
    run: redis-benchmark -h 127.0.0.1 -p "$TARE_PORT" --csv -t get,hset -n 20000 -r 4000 -c 8 -P 16
    parse: true
    timeout: 60s

budgets:
  ops_per_second: 15%
  latency_seconds.p99: {max_worse: 50%, slack: 1ms}
