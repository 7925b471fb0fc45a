# Dagster reads this file in a fresh clone, and from then on the copy that tubergrade keeps in DAGSTER_HOME.
telemetry:
  enabled: false
nux:
  enabled: false
concurrency:
  runs:
    max_concurrent_runs: 1
