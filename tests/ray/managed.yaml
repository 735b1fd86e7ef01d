# What Ray's own commands deploy to Muster.
logging_config: {log_level: WARNING}
applications:
  - name: tuned
    route_prefix: /tuned
    import_path: configured:threshold
    runtime_env: {env_vars: {REGION: north}}
    deployments:
      - name: Threshold
        num_replicas: 2
        user_config: {threshold: 0.75}
        logging_config: {encoding: JSON}
  - name: scaled
    route_prefix: /scaled
    import_path: configured:build
    args: {model: tiny}
    deployments:
      - name: Constant
        autoscaling_config:
          max_replicas: 3
          policy: {policy_function: "configured:follow_backlog"}
