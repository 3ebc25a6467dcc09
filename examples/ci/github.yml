# Save as .github/workflows/wireproof.yml. For OWNER/wireproof@COMMIT, name your copy of Wireproof.
name: Wireproof

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the base commit must be in the clone
          persist-credentials: false
      # Set up whatever your build needs here, such as Node.
      - uses: OWNER/wireproof@COMMIT
        with:
          base: ${{ github.event.pull_request.base.sha }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: wireproof
          path: wireproof-out

  # A job of its own, so that the signing key never shares a machine with the code under test.
  attest:
    needs: gate
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    steps:
      - run: pipx install "git+https://github.com/OWNER/wireproof@COMMIT"
      - uses: actions/download-artifact@v5
        with:
          name: wireproof
          path: wireproof-out
      - run: wireproof attest
        env:
          WIREPROOF_SIGNING_KEY: ${{ secrets.WIREPROOF_SIGNING_KEY }}
      # A deploy step runs this same command, wherever it runs.
      - run: wireproof verify --gated --sha "$GITHUB_SHA"
        env:
          WIREPROOF_PUBLIC_KEY: ${{ vars.WIREPROOF_PUBLIC_KEY }}
      - uses: actions/upload-artifact@v4
        with:
          name: wireproof-attested
          path: wireproof-out
