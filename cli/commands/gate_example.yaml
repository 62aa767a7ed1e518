# A contract says what to run and how to judge it, before any result is seen.
# This one runs as it is:  tare gate THIS-FILE --out results
name: example-v1
rule: paired                 # random pairs until each budget is decided; or spread
rounds: {min: 10, max: 100}  # spread takes one number
max_time: 10m                # of trials; budgets still undecided are then inconclusive
warmup: 1
gate_performance: true       # false: report changes, and fail on correctness alone

# The sides differ by environment, or by revision: {git: v1.4, build: make}.
reference: {label: released, env: {LEVEL: 6}}
candidate: {label: patched, env: {LEVEL: 1}}

# Services start fresh for each trial, and are stopped with all their children.
# services:
#   - name: server
#     start: exec ./server --port "$TARE_PORT" --data "$TARE_TMP"
#     ready: ./client --ping "$TARE_PORT"
#     metrics: curl -fsS "http://127.0.0.1:$TARE_PORT/metrics"  # Prometheus text

# Commands run through /bin/sh in this file's folder. They get TARE_SIDE, TARE_CELL,
# TARE_ROUND, a free TARE_PORT and a fresh folder, TARE_TMP.
cells:
  - id: compress-numbers
    env: {LINES: 200000}
    prepare: seq "$LINES" > "$TARE_TMP/in"  # not measured, and nor are setup and conclude
    # A JSON object of numbers on the last line becomes metrics.
    run: |
      gzip -"$LEVEL" < "$TARE_TMP/in" > "$TARE_TMP/out"
      lines=$(gzip -d < "$TARE_TMP/out" | wc -l)
      printf '{"lines": %d, "output_bytes": %d}\n' "$lines" "$(wc -c < "$TARE_TMP/out")"
    timeout: 60s
    expect: {lines: 200000}  # on both sides, or the gate fails however fast it was

budgets:
  wall_seconds: {max_worse: 5%}
  peak_rss_bytes: {max_worse: 10%, slack: 1MiB, limit: 256MiB}
  output_bytes: {max_worse: 15%, better: lower, exact: true}
