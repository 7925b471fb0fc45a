# Retrains when the data or the params change. In the repository's settings, set:
# - the variable TUBERGRADE_PACKAGE to what pip installs, as in `tubergrade[s3] @ git+https://HOST/tubergrade@TAG`;
# - the secrets that your DVC remote and, if you have one, your MLflow server need.
name: retrain

on:
  push:
    branches: [main]
    paths: [params.yaml, "data/raw/*.dvc"]
  workflow_dispatch:

permissions:
  contents: write

concurrency: retrain

jobs:
  retrain:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.ref }}  # the branch as it is now, with the champion of the job before
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: pip install "${PACKAGE:?set the variable TUBERGRADE_PACKAGE}"
        env:
          PACKAGE: ${{ vars.TUBERGRADE_PACKAGE }}
      - name: Retrain
        run: |
          tubergrade ci --push || status=$?
          if [ "${status:-0}" = 3 ]; then
            echo "::warning::The candidate was rejected, and the champion stays"
          else
            exit "${status:-0}"
          fi
        env:
          AWS_ACCESS_KEY_ID: ${{ secrets.AWS_ACCESS_KEY_ID }}
          AWS_SECRET_ACCESS_KEY: ${{ secrets.AWS_SECRET_ACCESS_KEY }}
          MLFLOW_TRACKING_URI: ${{ secrets.MLFLOW_TRACKING_URI }}
