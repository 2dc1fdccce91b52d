# `dagster dev -w workspace.yaml` shows the projects listed in SAMEWISE_PROJECTS, or else the demo.
load_from:
  - python_module:
      module_name: orchestration.deployment
      location_name: samewise
