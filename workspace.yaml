# What `dagster dev` loads.
load_from:
  - python_module:
      module_name: tubergrade.pipelines.definitions
      location_name: tubergrade
