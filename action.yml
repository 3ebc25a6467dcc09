name: Wireproof
description: Build one commit apart from the working tree, judge it, and summarize the verdict.
branding:
  icon: check-circle
  color: green

inputs:
  sha:
    description: The commit to judge.
    default: ${{ github.sha }}
  base:
    description: A commit to compare with; a regression fails. Check out with fetch-depth 0.
    default: ""
  config:
    description: The configuration, if it is not wireproof.toml.
    default: ""
  out:
    description: The folder for report.json, report.html, report.md, junit.xml and badge.svg.
    default: wireproof-out
  working-directory:
    description: The checkout to judge. The config and out paths start from here.
    default: .
  python-version:
    description: The Python that Wireproof itself runs on. The job's own Python is left alone.
    default: "3.12"

outputs:
  verdict:
    description: pass, fail or inconclusive.
    value: ${{ steps.gate.outputs.verdict }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - id: install
      name: Install Wireproof
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        SOURCE: ${{ github.action_path }}
      run: |
        home=$(mktemp -d "$RUNNER_TEMP/wireproof.XXXXXX")
        scripts=$home/venv/bin
        suffix=
        if [ "$RUNNER_OS" = Windows ]; then
          scripts=$home/venv/Scripts
          suffix=.exe
        fi
        "$PYTHON" -I -m venv "$home/venv"
        "$scripts/python" -I -m pip install --quiet --disable-pip-version-check "$SOURCE"
        # Only the launcher goes on PATH, so that the build still finds the job's own python and pip.
        mkdir "$home/bin"
        cp "$scripts/wireproof$suffix" "$home/bin"
        echo "$home/bin" >> "$GITHUB_PATH"

    - id: gate
      name: Judge the commit
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_SHA: ${{ inputs.sha }}
        GATE_BASE: ${{ inputs.base }}
        GATE_CONFIG: ${{ inputs.config }}
        GATE_OUT: ${{ inputs.out }}
      run: |
        out=${GATE_OUT:-wireproof-out}
        arguments=("--sha=${GATE_SHA:-$GITHUB_SHA}" "--out=$out")
        # The first push of a branch gives a row of zeros as the commit before it.
        if [[ ! $GATE_BASE =~ ^0*$ ]]; then arguments+=("--base=$GATE_BASE"); fi
        if [ -n "$GATE_CONFIG" ]; then arguments+=("--config=$GATE_CONFIG"); fi
        # An earlier run's summary must not stand in for a run that writes none.
        rm -f -- "$out/report.md"

        # The log shows the target's output, which the runner must not take for its own commands.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        status=0
        wireproof gate "${arguments[@]}" \
          --format html --format markdown --format junit --format badge 2>&1 || status=$?
        printf '\n::%s::\n' "$token"

        if [ -f "$out/report.md" ]; then
          cat -- "$out/report.md" >> "$GITHUB_STEP_SUMMARY"
        else
          echo "## ⚠️ INCONCLUSIVE: Wireproof wrote no report; see the log" >> "$GITHUB_STEP_SUMMARY"
        fi
        case $status in
          0) verdict=pass ;;
          1) verdict=fail ;;
          *) verdict=inconclusive ;;
        esac
        echo "verdict=$verdict" >> "$GITHUB_OUTPUT"
        exit "$status"
