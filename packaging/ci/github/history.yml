# Measures each push to main against what was there before, keeps the record on the branch
# tare-records, and looks for shifts and drift in all of them.
# It needs gate.yaml, ci/install-tare, ci/records-branch, and the variables TARE_REPOSITORY
# and TARE_REF. It has no concurrency group, since that would drop runs that wait.
name: Performance history
on:
  push:
    branches: [main]
permissions:
  contents: write
jobs:
  measure:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - name: Install tare
        env:
          TARE_REPOSITORY: ${{ vars.TARE_REPOSITORY }}
          TARE_REF: ${{ vars.TARE_REF }}
        run: |
          ci/install-tare "$RUNNER_TEMP/tare"
          echo "$RUNNER_TEMP/tare/bin" >> "$GITHUB_PATH"
          echo "PKG_CONFIG_PATH=$RUNNER_TEMP/tare/lib/pkgconfig" >> "$GITHUB_ENV"
      # A first or forced push has no earlier commit to go by.
      - name: Gate
        env:
          BEFORE: ${{ github.event.before }}
        run: |
          git cat-file -e "$BEFORE^{commit}" 2> /dev/null || BEFORE=HEAD^
          tare gate gate.yaml --out results --reference-git "$BEFORE" --reference-contract \
            --inconclusive pass
      - name: Keep the record
        if: ${{ !cancelled() && hashFiles('results/record.json') != '' }}
        run: |
          ci/records-branch save results/record.json
          ci/records-branch fetch records
          tare history add records --branch main
          tare history changes
          tare history show --format html > results/history.html
      - name: Write the page
        if: ${{ !cancelled() && hashFiles('results/record.json') != '' }}
        run: tare report results --format html > results/report.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: performance
          path: results
