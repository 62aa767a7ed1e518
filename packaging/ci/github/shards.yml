# Gates a pull request on several runners at once, and judges their trials together. Use it in
# place of pull-request.yml. The contract needs as many cells as there are shards, or more.
# It needs gate.yaml, ci/install-tare, ci/comment, and the variables TARE_REPOSITORY and TARE_REF.
name: Performance of a pull request, in shards
on: pull_request
permissions:
  contents: read
concurrency:
  group: performance-${{ github.ref }}
  cancel-in-progress: true
jobs:
  shard:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Install tare
        env:
          TARE_REPOSITORY: ${{ vars.TARE_REPOSITORY }}
          TARE_REF: ${{ vars.TARE_REF }}
        run: |
          ci/install-tare "$RUNNER_TEMP/tare"
          echo "$RUNNER_TEMP/tare/bin" >> "$GITHUB_PATH"
          echo "PKG_CONFIG_PATH=$RUNNER_TEMP/tare/lib/pkgconfig" >> "$GITHUB_ENV"
      # A shard's own verdict is not the gate's, so only an error fails it.
      - name: Measure
        env:
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          unset GITHUB_STEP_SUMMARY
          tare gate gate.yaml --out "shards/shard-$SHARD" --shard "$SHARD/$SHARDS" \
            --reference-git HEAD^1 --reference-contract || [[ $? == [13] ]]
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shards
          overwrite: true
  # It runs after a lost shard too, whose missing trials then fail the gate.
  gate:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Install tare
        env:
          TARE_REPOSITORY: ${{ vars.TARE_REPOSITORY }}
          TARE_REF: ${{ vars.TARE_REF }}
        run: |
          ci/install-tare "$RUNNER_TEMP/tare"
          echo "$RUNNER_TEMP/tare/bin" >> "$GITHUB_PATH"
          echo "PKG_CONFIG_PATH=$RUNNER_TEMP/tare/lib/pkgconfig" >> "$GITHUB_ENV"
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
          merge-multiple: true
      - name: Merge and judge
        run: |
          mkdir results
          tare convert shards/*/record.json > results/record.json
          tare report results/record.json --format html > results/report.html
          tare report results/record.json --format markdown > results/report.md
          cat results/report.md >> "$GITHUB_STEP_SUMMARY"
          tare judge results/record.json --inconclusive pass
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: performance
          path: results
          overwrite: true
      - name: Comment
        if: >-
          ${{ !cancelled() && hashFiles('results/report.md') != '' &&
          github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: ci/comment "$NUMBER" results/report.md '<!-- tare gate -->'
