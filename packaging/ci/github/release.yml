# Gates a release against the one before it. Doubt stops a release too, with exit code 3.
# It needs gate.yaml, ci/install-tare, and the variables TARE_REPOSITORY and TARE_REF.
name: Performance of a release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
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
      - name: Gate
        run: |
          previous=$(git describe --tags --abbrev=0 --match 'v*' HEAD^)
          tare gate gate.yaml --out results --reference-git "$previous"
      - name: Write the page
        if: ${{ !cancelled() && hashFiles('results/record.json') != '' }}
        run: tare report results --format html > results/report.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: performance
          path: results
