# For `dagster dev` in this checkout with no DAGSTER_HOME: Dagster does not call home.
telemetry: {enabled: false}
nux: {enabled: false}
