# Retrains when the data or the params change. In the repository's settings, set:
# - the variables TUBERGRADE_REPOSITORY, as in OWNER/tubergrade, and TUBERGRADE_REF, the tag that you have installed;
# - if that repository is private, the secret TUBERGRADE_TOKEN, a token that may read it;
# - the secrets of the last step that your DVC remote and, if you have one, your MLflow server need.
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
      - name: Check the settings
        run: ': "${REPOSITORY:?set the variable TUBERGRADE_REPOSITORY}" "${REF:?set the variable TUBERGRADE_REF}"'
        env:
          REPOSITORY: ${{ vars.TUBERGRADE_REPOSITORY }}
          REF: ${{ vars.TUBERGRADE_REF }}
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.TUBERGRADE_REPOSITORY }}
          ref: ${{ vars.TUBERGRADE_REF }}
          token: ${{ secrets.TUBERGRADE_TOKEN || github.token }}
          path: .tubergrade/source
          persist-credentials: false
      - name: Install the tested versions, with PyTorch for the CPU
        run: |
          pip install uv
          uv pip install --system --no-cache --torch-backend cpu --constraint .tubergrade/source/constraints.txt './.tubergrade/source[s3]'
          rm -rf .tubergrade/source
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
          MLFLOW_TRACKING_USERNAME: ${{ secrets.MLFLOW_TRACKING_USERNAME }}
          MLFLOW_TRACKING_PASSWORD: ${{ secrets.MLFLOW_TRACKING_PASSWORD }}
          MLFLOW_TRACKING_TOKEN: ${{ secrets.MLFLOW_TRACKING_TOKEN }}
