# `muster schema config` prints this as JSON. tests/process/test_config_schema.py holds each key and
# each bound against the validator.
$schema: https://json-schema.org/draft/2020-12/schema
title: Muster config
description: >-
  A config file in its plain form. Muster also reads quoted numbers and booleans, and checks the
  rules that span several keys; `muster check FILE` has the last word.
type: object
required: [applications]
additionalProperties: false
patternProperties:
  ^x-: {description: Holds anchors for use elsewhere in the file.}
properties:
  applications:
    description: An application that an earlier config listed and this one does not is deleted.
    type: array
    items: {$ref: "#/$defs/application"}
  http_options: {$ref: "#/$defs/http_options"}
  grpc_options: {$ref: "#/$defs/grpc_options"}
  logging_config: {$ref: "#/$defs/logging_config"}
  target_capacity:
    description: A percentage, which scales every count of replicas.
    type: [number, "null"]
    minimum: 0
    maximum: 100
  ray_alias: {$ref: "#/$defs/ray_alias"}
  proxy_location:
    description: Has no effect.
    deprecated: true
    enum: [EveryNode, HeadOnly, null]
  service: {$ref: "#/$defs/service"}

$defs:
  flag: {type: [boolean, "null"]}
  text: {type: [string, number, boolean], maxLength: 128000}
  optional_text: {type: [string, number, boolean, "null"], maxLength: 128000}
  texts: {type: [array, "null"], items: {$ref: "#/$defs/text"}}
  name: {type: [string, number, boolean], minLength: 1, maxLength: 255}
  optional_name: {type: [string, number, boolean, "null"], minLength: 1, maxLength: 255}
  import_path:
    type: [string, "null"]
    maxLength: 255
    pattern: ^([^:]+:[^:]+|[^:]+\.[^:.]+)$
    examples: ["model:app"]
  seconds: {type: [number, "null"], minimum: 0, maximum: 100000000}
  period: {type: [number, "null"], minimum: 0.001, maximum: 100000000}
  ratio: {type: [number, "null"], minimum: 0.000001, maximum: 1000000000}
  percent: {type: [integer, "null"], minimum: 1, maximum: 100}
  replicas: {type: [integer, "null"], minimum: 0, maximum: 100000}
  amount: {type: number, minimum: 0, maximum: 100000000000000}
  optional_amount: {type: [number, "null"], minimum: 0, maximum: 100000000000000}
  mapping: {type: [object, "null"]}
  strategy: {enum: [PACK, SPREAD, STRICT_PACK, STRICT_SPREAD, null]}
  ignored: {description: A key of Ray's that has no effect here., deprecated: true}
  refused:
    description: A feature of Ray's that Muster lacks. It may only be empty.
    deprecated: true
    enum: [null, "", [], {}]

  ray_alias:
    description: Whether `import ray` yields Muster.
    $ref: "#/$defs/flag"

  http_options:
    type: [object, "null"]
    additionalProperties: false
    properties:
      host: {$ref: "#/$defs/optional_name", default: 127.0.0.1}
      port: {type: [integer, "null"], minimum: 1, maximum: 65535, default: 8000}
      request_timeout_s: {$ref: "#/$defs/seconds", description: Queue time counts. 0 is none.}
      keep_alive_timeout_s: {$ref: "#/$defs/period", default: 90}
      root_path:
        description: What every path begins with.
        type: [string, "null"]
        pattern: ^(/[A-Za-z0-9/._~:@+=,-]*)?$
      ssl_certfile: {$ref: "#/$defs/optional_text"}
      ssl_keyfile: {$ref: "#/$defs/optional_text"}
      ssl_keyfile_password: {$ref: "#/$defs/optional_text"}
      ssl_ca_certs: {$ref: "#/$defs/optional_text"}

  grpc_options:
    type: [object, "null"]
    additionalProperties: false
    properties:
      port: {type: [integer, "null"], minimum: 0, maximum: 65535, default: 9000}
      request_timeout_s: {$ref: "#/$defs/seconds"}
      grpc_servicer_functions:
        type: [array, "null"]
        items: {$ref: "#/$defs/import_path", type: string}

  logging_config:
    description: The innermost one holds, whole.
    type: [object, "null"]
    additionalProperties: false
    properties:
      log_level:
        enum: [NOTSET, DEBUG, INFO, WARNING, WARN, ERROR, CRITICAL, FATAL, 0, 10, 20, 30, 40, 50, null]
        default: INFO
      encoding: {enum: [TEXT, JSON, null], default: TEXT}
      enable_access_log: {$ref: "#/$defs/flag", description: Counts only at the top level.}
      additional_log_standard_attrs:
        type: [array, "null"]
        items:
          enum: [args, asctime, created, exc_info, exc_text, filename, funcName, levelname, levelno,
                 lineno, message, module, msecs, msg, name, pathname, process, processName,
                 relativeCreated, stack_info, taskName, thread, threadName]
      logs_dir: {$ref: "#/$defs/ignored"}

  application:
    type: object
    additionalProperties: false
    properties:
      name: {$ref: "#/$defs/name", default: default}
      route_prefix:
        description: With null, only handles reach the application.
        type: [string, "null"]
        maxLength: 255
        pattern: ^/([^{}?#]*[^{}?#/])?$
        default: /
      import_path:
        description: A bound application or a builder. Without it, a deployment has a `command`.
        $ref: "#/$defs/import_path"
      args: {$ref: "#/$defs/mapping", description: Passed to the builder.}
      runtime_env: {$ref: "#/$defs/runtime_env"}
      ray_alias: {$ref: "#/$defs/ray_alias"}
      logging_config: {$ref: "#/$defs/logging_config"}
      autoscaling_policy: {$ref: "#/$defs/policy"}
      external_scaler_enabled: {$ref: "#/$defs/flag", description: Lets the scale route set counts.}
      deployments:
        description: Overrides, by name. Deployments that are not listed still run.
        type: [array, "null"]
        items: {$ref: "#/$defs/deployment"}

  runtime_env:
    type: [object, "null"]
    additionalProperties: false
    properties:
      env_vars:
        description: $VAR and ${VAR} expand when a replica starts.
        type: [object, "null"]
        additionalProperties: {$ref: "#/$defs/text"}
      working_dir:
        description: A folder or an archive, of which a snapshot runs. Only for an application.
        $ref: "#/$defs/optional_text"
      excludes: {$ref: "#/$defs/texts", description: Patterns to leave out of the snapshot.}
      py_modules:
        type: [array, "null"]
        maxItems: 100
        items: {$ref: "#/$defs/text", minLength: 1}
      py_executable: {$ref: "#/$defs/optional_text", description: The command that starts Python.}
      pip:
        anyOf:
          - $ref: "#/$defs/requirements"
          - type: [object, "null"]
            required: [packages]
            additionalProperties: false
            properties:
              packages: {$ref: "#/$defs/requirements"}
              pip_check: {$ref: "#/$defs/flag"}
              pip_install_options: {$ref: "#/$defs/texts"}
              pip_version: {$ref: "#/$defs/ignored"}
      uv:
        anyOf:
          - $ref: "#/$defs/requirements"
          - type: [object, "null"]
            required: [packages]
            additionalProperties: false
            properties:
              packages: {$ref: "#/$defs/requirements"}
              uv_check: {$ref: "#/$defs/flag"}
              uv_pip_install_options: {$ref: "#/$defs/texts"}
              uv_version: {$ref: "#/$defs/ignored"}
      config:
        type: [object, "null"]
        additionalProperties: false
        properties:
          setup_timeout_seconds:
            anyOf: [{$ref: "#/$defs/period"}, {const: -1, description: No limit.}]
            default: 600
          eager_install: {$ref: "#/$defs/ignored"}
          log_files: {$ref: "#/$defs/ignored"}
      conda: {$ref: "#/$defs/refused"}
      container: {$ref: "#/$defs/refused"}
      image_uri: {$ref: "#/$defs/refused"}
      java_jars: {$ref: "#/$defs/refused"}
      nsight: {$ref: "#/$defs/refused"}
      worker_process_setup_hook: {$ref: "#/$defs/refused"}

  requirements:
    description: The lines of a requirements file, or its path.
    type: [array, string]
    items: {$ref: "#/$defs/text"}
    pattern: /|\.(txt|in)$

  deployment:
    type: object
    required: [name]
    additionalProperties: false
    properties:
      name: {$ref: "#/$defs/name"}
      command:
        description: Starts an HTTP server on $(HOST) and $(PORT). No shell is involved.
        type: [array, "null"]
        minItems: 1
        items: {$ref: "#/$defs/text"}
      health_check_path:
        description: For a command. Without it, accepting a connection is enough.
        type: [string, "null"]
        maxLength: 255
        pattern: ^/[!-~]*$
      num_replicas:
        anyOf: [{$ref: "#/$defs/replicas", minimum: 1}, {const: auto}]
        default: 1
      autoscaling_config: {$ref: "#/$defs/autoscaling_config"}
      ray_actor_options: {$ref: "#/$defs/ray_actor_options"}
      gang_scheduling_config: {$ref: "#/$defs/gang_scheduling_config"}
      max_replicas_per_node: {type: [integer, "null"], minimum: 1, maximum: 100}
      placement_group_bundles:
        description: What each replica reserves. It runs in the first.
        type: [array, "null"]
        minItems: 1
        maxItems: 4096
        items: {type: object, minProperties: 1, additionalProperties: {$ref: "#/$defs/amount"}}
        examples: [[{CPU: 1}, {GPU: 1}]]
      placement_group_strategy: {$ref: "#/$defs/strategy", default: PACK}
      placement_group_bundle_label_selector:
        description: One selector for all bundles, or one for each.
        type: [array, "null"]
        items: {$ref: "#/$defs/selector", type: object}
      worker_group:
        description: On Kubernetes, the worker group whose Pod template the replicas have.
        $ref: "#/$defs/optional_name"
      user_config: {$ref: "#/$defs/mapping", description: Passed to `reconfigure`.}
      logging_config: {$ref: "#/$defs/logging_config"}
      max_ongoing_requests: {type: integer, minimum: 1, maximum: 1000000000, default: 5}
      max_concurrent_queries:
        description: The former name of `max_ongoing_requests`.
        deprecated: true
        type: [integer, "null"]
        minimum: 1
        maximum: 1000000000
      max_queued_requests:
        description: Further requests are shed. With -1, only the gateway's own bound holds.
        type: [integer, "null"]
        minimum: -1
        maximum: 1000000000
        not: {const: 0}
        default: -1
      backpressure_config:
        description: What a shed request gets.
        type: [object, "null"]
        additionalProperties: false
        properties:
          status_code: {enum: [503, 429, null], default: 503}
          retry_after_s: {$ref: "#/$defs/seconds"}
      session_header:
        description: Requests that agree in this header prefer one replica.
        type: [string, "null"]
        maxLength: 255
        pattern: ^[A-Za-z0-9_-]+$
      idempotent:
        description: A request is sent again if its replica died before any byte of the reply.
        $ref: "#/$defs/flag"
      exclusive_ranks:
        description: A replica stops before its successor starts.
        $ref: "#/$defs/flag"
      retry_placement:
        description: Whether the attempt after a replica's death prefers another node.
        enum: [other_node, any, null]
        default: other_node
      health_check_period_s: {$ref: "#/$defs/period", default: 10}
      health_check_timeout_s: {$ref: "#/$defs/period", default: 30}
      startup_timeout_s: {$ref: "#/$defs/period", default: 1800}
      graceful_shutdown_timeout_s: {$ref: "#/$defs/seconds", default: 20}
      graceful_shutdown_wait_loop_s: {$ref: "#/$defs/seconds", deprecated: true}
      max_constructor_retry_count:
        {type: [integer, "null"], minimum: 1, maximum: 1000000000, default: 20}
      rolling_update_percentage:
        description: The share of the replicas that is updated at a time.
        type: [number, "null"]
        minimum: 0.00001
        maximum: 1
        default: 0.2
      request_router_config:
        deprecated: true
        type: [object, "null"]
        additionalProperties: false
        properties:
          request_router_class:
            anyOf:
              - $ref: "#/$defs/refused"
              - const: ray.serve._private.request_router:PowerOfTwoChoicesRequestRouter
          request_router_kwargs: {$ref: "#/$defs/refused"}
          request_routing_stats_period_s: {$ref: "#/$defs/ignored"}
          request_routing_stats_timeout_s: {$ref: "#/$defs/ignored"}
      version: {$ref: "#/$defs/ignored"}
      deployment_actors: {$ref: "#/$defs/refused"}

  ray_actor_options:
    description: Replaces the code's options whole.
    type: [object, "null"]
    additionalProperties: false
    properties:
      num_cpus: {$ref: "#/$defs/optional_amount", default: 1}
      num_gpus:
        description: A share of one GPU, or a whole number.
        type: [number, "null"]
        minimum: 0
        maximum: 1024
        anyOf: [{maximum: 1}, {type: integer}]
      memory: {$ref: "#/$defs/optional_amount", description: Bytes.}
      resources:
        description: Amounts of your own resources, by name.
        type: [object, "null"]
        additionalProperties: {$ref: "#/$defs/amount"}
      accelerator_type:
        description: The node's `ray.io/accelerator-type` label.
        type: [string, "null"]
        pattern: ^([A-Za-z0-9]([A-Za-z0-9._-]{0,61}[A-Za-z0-9])?)?$
      label_selector: {$ref: "#/$defs/selector"}
      fallback_strategy:
        description: Tried in order when `label_selector` has no room.
        type: [array, "null"]
        maxItems: 32
        items:
          type: object
          required: [label_selector]
          additionalProperties: false
          properties:
            label_selector: {$ref: "#/$defs/selector", type: object}
      runtime_env: {$ref: "#/$defs/runtime_env"}
      object_store_memory: {$ref: "#/$defs/ignored"}

  selector:
    description: Labels that a node must have. A value is `a`, `in(a,b)` or `exists()`; `!` negates.
    type: [object, "null"]
    additionalProperties: {$ref: "#/$defs/text"}

  gang_scheduling_config:
    description: Replicas start, serve, move and fail in gangs of this size.
    type: [object, "null"]
    required: [gang_size]
    additionalProperties: false
    properties:
      gang_size: {type: integer, minimum: 1, maximum: 1024}
      gang_placement_strategy: {$ref: "#/$defs/strategy", default: PACK}
      runtime_failure_policy: {enum: [RESTART_GANG, null]}
      route_to:
        description: With `leader`, only the gang's rank 0 takes requests.
        enum: [all, leader, null]
        default: all

  autoscaling_config:
    type: [object, "null"]
    additionalProperties: false
    properties:
      min_replicas: {$ref: "#/$defs/replicas", default: 1}
      max_replicas: {$ref: "#/$defs/replicas", minimum: 1}
      initial_replicas: {$ref: "#/$defs/replicas"}
      target_ongoing_requests: {$ref: "#/$defs/ratio", description: For each replica., default: 2}
      upscale_delay_s: {$ref: "#/$defs/seconds", default: 30}
      downscale_delay_s: {$ref: "#/$defs/seconds", default: 600}
      downscale_to_zero_delay_s: {$ref: "#/$defs/seconds"}
      upscaling_factor: {$ref: "#/$defs/ratio", default: 1}
      downscaling_factor: {$ref: "#/$defs/ratio", default: 1}
      metrics_interval_s: {$ref: "#/$defs/period", default: 10}
      look_back_period_s: {$ref: "#/$defs/period", default: 30}
      aggregation_function: {enum: [mean, max, min, MEAN, MAX, MIN, null], default: mean}
      policy: {$ref: "#/$defs/policy"}
      target_num_ongoing_requests_per_replica: {$ref: "#/$defs/ratio", deprecated: true}
      smoothing_factor: {$ref: "#/$defs/ratio", deprecated: true}
      upscale_smoothing_factor: {$ref: "#/$defs/ratio", deprecated: true}
      downscale_smoothing_factor: {$ref: "#/$defs/ratio", deprecated: true}

  policy:
    description: A custom autoscaling policy.
    type: [object, "null"]
    additionalProperties: false
    properties:
      policy_function: {$ref: "#/$defs/import_path"}
      policy_kwargs: {$ref: "#/$defs/mapping"}

  threshold:
    anyOf: [{$ref: "#/$defs/seconds"}, {enum: ["off", false]}]

  upgrade_type: {enum: [NewCluster, NewClusterWithIncrementalUpgrade, None, null]}

  service:
    description: When the cluster is replaced. These are the keys of a RayService's `spec`.
    type: [object, "null"]
    additionalProperties: false
    properties:
      serviceUnhealthySecondThreshold:
        description: How long an application may be DEPLOY_FAILED or UNHEALTHY.
        $ref: "#/$defs/threshold"
        default: 900
      deploymentUnhealthySecondThreshold:
        description: How long the controller may be unreachable.
        $ref: "#/$defs/threshold"
        default: 300
      maxFailoverAttempts: {type: [integer, "null"], minimum: 1, maximum: 100, default: 3}
      failoverPauseSeconds: {$ref: "#/$defs/seconds", default: 60}
      rayClusterDeletionDelaySeconds: {$ref: "#/$defs/seconds", default: 60}
      suspend: {$ref: "#/$defs/flag"}
      upgradeStrategy:
        anyOf:
          - $ref: "#/$defs/upgrade_type"
          - type: object
            additionalProperties: false
            properties:
              type: {$ref: "#/$defs/upgrade_type", default: NewCluster}
              clusterUpgradeOptions:
                type: [object, "null"]
                additionalProperties: false
                properties:
                  maxSurgePercent: {$ref: "#/$defs/percent", default: 100}
                  stepSizePercent: {$ref: "#/$defs/percent"}
                  intervalSeconds: {$ref: "#/$defs/period", default: 30}
                  gatewayClassName: {$ref: "#/$defs/ignored"}
      rayClusterConfig:
        description: The Pods, as in a RayService. A change to it makes a new cluster.
        $ref: "#/$defs/mapping"
      kubernetes: {description: Counts only on Kubernetes.}
      serveService: {description: Counts only on Kubernetes.}
      restartedAt: {$ref: "#/$defs/ignored"}
      pickledApplications: {$ref: "#/$defs/ignored"}
      excludeHeadPodFromServeSvc: {$ref: "#/$defs/ignored"}
      managedBy: {$ref: "#/$defs/ignored"}
      serveConfig: {$ref: "#/$defs/refused"}
