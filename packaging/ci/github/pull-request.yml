# Gates a pull request against the branch that it would be merged into.
# It needs gate.yaml, ci/install-tare, ci/comment, and the variables TARE_REPOSITORY and TARE_REF.
name: Performance of a pull request
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: performance-${{ github.ref }}
  cancel-in-progress: true
jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      # This is the trial merge, whose first parent is the target branch. The history is
      # for the Tare-Accept trailers of the change's commits.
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
      # A large suite seldom proves every budget, so only a regression that is shown blocks.
      - name: Gate
        run: >-
          tare gate gate.yaml --out results --reference-git HEAD^1 --reference-contract
          --inconclusive pass
      - name: Write the page
        if: ${{ !cancelled() && hashFiles('results/record.json') != '' }}
        run: tare report results --format html > results/report.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: performance
          path: results
      # A fork's token can't comment; the job summary has the same report.
      - name: Comment
        if: >-
          ${{ !cancelled() && hashFiles('results/report.md') != '' &&
          github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: ci/comment "$NUMBER" results/report.md '<!-- tare gate -->'
