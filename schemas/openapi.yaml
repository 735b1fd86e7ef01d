# `muster schema api` prints this as JSON. tests/process/test_openapi.py holds it against the routes,
# the types and the replies of a real service.
openapi: 3.1.0
info:
  title: Muster's control API
  version: "1"
  description: >-
    Ray Serve's routes in Ray's shapes, and Muster's own under /api/muster/v1. Times are seconds since
    1970. Replies may gain fields, but none is ever renamed or removed. An unknown key in a request
    is refused.
servers:
  - url: http://127.0.0.1:8265
security:
  - token: []

paths:
  /api/muster/v1/health:
    get:
      operationId: getHealth
      summary: Answers while the operator lives. It needs no token.
      security: []
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Health"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/status:
    get:
      operationId: getStatus
      summary: The service, its clusters, applications and replicas.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/explain:
    get:
      operationId: explain
      summary: What each unsettled thing waits for, and what would cure it.
      parameters:
        - name: name
          in: query
          schema: {type: string}
          description: An application, deployment, APP/DEPLOYMENT, node, cluster or replica.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/traffic:
    get:
      operationId: getTraffic
      summary: Each deployment's rate, errors, latency and queue over the last 15 minutes.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Traffic"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/tasks:
    get:
      operationId: getTasks
      summary: Waiting and running tasks, actors and retries.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Tasks"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/tasks/key:
    get:
      operationId: getTaskKey
      summary: The key that drivers show. Only on Kubernetes.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/TaskKey"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/config:
    get:
      operationId: getConfig
      summary: The declarative applications and the service's options.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Config"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/history:
    get:
      operationId: getHistory
      summary: The revisions that a rollback can return to.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/History"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/history/{revision}:
    parameters:
      - {name: revision, in: path, required: true, schema: {type: integer}}
    get:
      operationId: getEarlierConfig
      summary: The config of a revision.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Config"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/plan:
    post:
      operationId: plan
      summary: What a deploy, a drain or a rollback would do. It changes nothing.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/PlanRequest"}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Plan"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/deploy:
    post:
      operationId: deploy
      summary: Makes the service match a config.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/DeployRequest"}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Acknowledgement"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/rollback:
    post:
      operationId: rollBack
      summary: Deploys an earlier config and its code.
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/RollbackRequest"}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Acknowledgement"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/applications:
    post:
      operationId: runApplication
      summary: Deploys a pickled application, as serve.run does.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RunRequest"}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Acknowledgement"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/applications/{app}:
    parameters:
      - {name: app, in: path, required: true, schema: {type: string}}
    delete:
      operationId: deleteApplication
      summary: Deletes an application gracefully.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Acknowledgement"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/applications/{app}/deployments/{deployment}/scale:
    parameters:
      - {name: app, in: path, required: true, schema: {type: string}}
      - {name: deployment, in: path, required: true, schema: {type: string}}
    post:
      operationId: scale
      summary: Changes a deployment's num_replicas, as a new revision.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ScaleRequest"}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Acknowledgement"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/events:
    get:
      operationId: getEvents
      summary: What the operator and the controllers did or saw, oldest first.
      parameters:
        - {name: app, in: query, schema: {type: string}, description: Only this application.}
        - {name: deployment, in: query, schema: {type: string}, description: Only this deployment.}
        - {name: rank, in: query, schema: {type: integer}, description: Only this rank.}
        - name: request_id
          in: query
          schema: {type: string}
          description: Only what concerns this request.
        - {name: replica, in: query, schema: {type: string}, description: Only this replica.}
        - {name: cluster, in: query, schema: {type: string}, description: Only this cluster.}
        - {name: tail, in: query, schema: {type: integer}, description: Only the latest so many.}
        - name: after
          in: query
          schema: {type: string}
          description: The cursor of an earlier reply.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Events"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/logs:
    get:
      operationId: listLogs
      summary: The logs that are kept, oldest first.
      parameters:
        - {name: app, in: query, schema: {type: string}, description: Only this application.}
        - {name: deployment, in: query, schema: {type: string}, description: Only this deployment.}
        - {name: rank, in: query, schema: {type: integer}, description: Only this rank.}
        - name: request_id
          in: query
          schema: {type: string}
          description: Only what concerns this request.
        - {name: replica, in: query, schema: {type: string}, description: Only this replica.}
        - {name: cluster, in: query, schema: {type: string}, description: Only this cluster.}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Logs"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/logs/{replica}:
    parameters:
      - {name: replica, in: path, required: true, schema: {type: string}}
    get:
      operationId: readLog
      summary: Up to 1 MiB of one log.
      parameters:
        - name: tail
          in: query
          schema: {type: integer}
          description: Only the last so many lines.
        - {name: cursor, in: query, schema: {type: string}, description: Where to read on.}
        - name: request_id
          in: query
          schema: {type: string}
          description: Only this request's lines.
        - name: whole_lines
          in: query
          schema: {type: integer}
          description: With 1, a line that is still being written is held back.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/LogText"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/nodes:
    get:
      operationId: listNodes
      summary: The nodes, by name.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Nodes"}}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: addNode
      summary: Adds a virtual node.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/NewNode"}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Nodes"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/nodes/{node}:
    parameters:
      - {name: node, in: path, required: true, schema: {type: string}}
    delete:
      operationId: removeNode
      summary: Removes a virtual node, and kills what runs on it.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Nodes"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/nodes/{node}/drain:
    parameters:
      - {name: node, in: path, required: true, schema: {type: string}}
    post:
      operationId: drainNode
      summary: Moves a node's replicas elsewhere.
      requestBody:
        content: {application/json: {schema: {$ref: "#/components/schemas/DrainRequest"}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Nodes"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/nodes/{node}/undrain:
    parameters:
      - {name: node, in: path, required: true, schema: {type: string}}
    post:
      operationId: undrainNode
      summary: Lets a node take replicas again.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Nodes"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/tickets:
    post:
      operationId: issueTicket
      summary: A short-lived ticket that signs a browser in once.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Ticket"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/muster/v1/sessions:
    post:
      operationId: openSession
      summary: Trades a ticket or the token for the dashboard's session.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/version:
    get:
      operationId: getVersion
      summary: Ray's version object.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/RayVersion"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/ray/version:
    get:
      operationId: getRayVersion
      summary: Ray's version object.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/RayVersion"}}}
        default: {$ref: "#/components/responses/Refusal"}
  /api/serve/applications/:
    get:
      operationId: getRayApplications
      summary: Ray's ServeInstanceDetails.
      parameters:
        - name: api_type
          in: query
          schema: {type: string}
          description: declarative or imperative.
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/RayDetails"}}}
        default: {$ref: "#/components/responses/Refusal"}
    put:
      operationId: putRayApplications
      summary: Deploys a whole config.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Config"}}}
      responses:
        "200": {description: Done.}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: deleteRayApplications
      summary: Deletes every application, and on one machine ends the service.
      responses:
        "200": {description: Done.}
        default: {$ref: "#/components/responses/Refusal"}
  /api/v1/applications/{app}/deployments/{deployment}/scale:
    parameters:
      - {name: app, in: path, required: true, schema: {type: string}}
      - {name: deployment, in: path, required: true, schema: {type: string}}
    post:
      operationId: scaleFromOutside
      summary: Sets a count, for an application with external_scaler_enabled.
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/RayScaleRequest"}}}
      responses:
        "200":
          description: Done.
          content: {application/json: {schema: {$ref: "#/components/schemas/RayScaled"}}}
        default: {$ref: "#/components/responses/RayRefusal"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "MUSTER_TOKEN, or the file of `muster run`."}

  responses:
    Refusal:
      description: >-
        Nothing has changed. 400 is a bad request, 401 no token, 403 a wrong one, 404 no such thing,
        409 a name or prefix that is taken, 412 a deployment that cannot be scaled so, 413 too large,
        503 not now, and 507 a change that could not be stored.
      content: {text/plain: {schema: {type: string, description: The cause.}}}
    RayRefusal:
      description: Nothing has changed.
      content:
        application/json:
          schema: {type: object, required: [error], properties: {error: {type: string}}}
        text/plain: {schema: {type: string}}

  schemas:
    Config: {type: object, description: A config. `muster schema config` describes it.}
    RayDetails: {type: object, description: As Ray 2.54 defines it.}
    RayVersion:
      type: object
      required: [version, ray_version, ray_commit, session_name]
      properties:
        version: {type: string}
        ray_version: {type: string}
        ray_commit: {type: string}
        session_name: {type: string}
    RayScaleRequest:
      type: object
      required: [target_num_replicas]
      properties:
        target_num_replicas: {type: integer, minimum: 0, maximum: 100000}
    RayScaled: {type: object, required: [message], properties: {message: {type: string}}}
    Health: {type: object, required: [status], properties: {status: {const: ok}}}
    TaskKey: {type: object, required: [key], properties: {key: {type: string}}}
    NewNode:
      type: object
      required: [name]
      properties:
        name: {type: string}
        resources: {type: object, additionalProperties: {type: number}}
        labels: {type: object, additionalProperties: {type: string}}
    PlanRequest:
      anyOf:
        - $ref: "#/components/schemas/DeployRequest"
          properties:
            descriptions:
              description: What importing new code found, by application. `muster plan` sends it.
              type: object
              additionalProperties: {type: string}
        - $ref: "#/components/schemas/DrainPlanRequest"
        - $ref: "#/components/schemas/RollbackPlanRequest"
    Replica:
      type: object
      required: [replica_id, state, rank, node_rank, local_rank, epoch, node, pid, port, outdated,
                 waiting, gang_id, gang_rank]
      properties:
        replica_id: {type: string}
        state: {type: string}
        rank: {type: integer}
        node_rank: {type: integer}
        local_rank: {type: integer}
        epoch: {type: integer}
        node: {type: [string, "null"]}
        pid: {type: [integer, "null"]}
        port: {type: [integer, "null"]}
        outdated: {type: boolean}
        waiting: {type: string}
        gang_id: {type: [string, "null"]}
        gang_rank: {type: [integer, "null"]}
    Deployment:
      type: object
      required: [status, status_trigger, message, target_num_replicas, replicas, load]
      properties:
        status: {type: string}
        status_trigger: {type: string}
        message: {type: string}
        target_num_replicas: {type: integer}
        replicas: {type: array, items: {$ref: "#/components/schemas/Replica"}}
        load: {type: [number, "null"], description: Null unless it autoscales.}
    Application:
      type: object
      required: [status, message, route_prefix, source, last_deployed_time_s, deployments]
      properties:
        status: {type: string}
        message: {type: string}
        route_prefix: {type: [string, "null"]}
        source: {type: string}
        last_deployed_time_s: {type: number}
        deployments: {type: object, additionalProperties: {$ref: "#/components/schemas/Deployment"}}
    HttpAddress:
      type: object
      required: [host, port, tls, root_path, grpc_port]
      properties:
        host: {type: string}
        port: {type: integer}
        tls: {type: boolean}
        root_path: {type: string}
        grpc_port: {type: [integer, "null"]}
    MetricsAddress:
      type: object
      required: [host, port]
      properties:
        host: {type: string}
        port: {type: integer}
    HealthTimer:
      type: object
      required: [application, elapsed_s, limit_s, paused]
      properties:
        application: {type: [string, "null"], description: Null for the controller's.}
        elapsed_s: {type: number}
        limit_s: {type: number}
        paused: {type: boolean}
    Cluster:
      type: object
      required: [id, role, purpose, created_time_s, has_latest_config, ready, traffic_percent,
                 capacity_percent, message, timers, controller_pid, controller_error, term,
                 revision, applications]
      properties:
        id: {type: string}
        role: {type: string}
        purpose: {type: string}
        created_time_s: {type: number}
        has_latest_config: {type: boolean}
        ready: {type: boolean}
        traffic_percent: {type: integer}
        capacity_percent: {type: integer}
        message: {type: string}
        timers: {type: array, items: {$ref: "#/components/schemas/HealthTimer"}}
        controller_pid: {type: [integer, "null"]}
        controller_error: {type: string}
        term: {type: integer}
        revision: {type: integer}
        applications:
          type: object
          additionalProperties: {$ref: "#/components/schemas/Application"}
    Condition:
      type: object
      required: [type, holds, reason, message]
      properties:
        type: {type: string}
        holds: {type: boolean}
        reason: {type: string}
        message: {type: string}
    Switch:
      type: object
      required: [time, kind, from, to, reason]
      properties:
        time: {type: number}
        kind: {type: string}
        from: {type: string}
        to: {type: string}
        reason: {type: string}
    Status:
      type: object
      required: [cluster, term, revision, operator_pid, controller_pid, gateway_pid, http, metrics,
                 applications, target_capacity, clusters, conditions, failover_attempts,
                 max_failover_attempts, switches, state_dir, tasks_socket, handles_socket,
                 tasks_key_file, resource]
      properties:
        cluster: {type: string}
        term: {type: integer}
        revision: {type: integer}
        operator_pid: {type: integer}
        controller_pid: {type: [integer, "null"]}
        gateway_pid: {type: [integer, "null"]}
        http: {$ref: "#/components/schemas/HttpAddress"}
        metrics: {anyOf: [{$ref: "#/components/schemas/MetricsAddress"}, {type: "null"}]}
        applications:
          type: object
          additionalProperties: {$ref: "#/components/schemas/Application"}
        target_capacity: {type: [number, "null"]}
        clusters: {type: array, items: {$ref: "#/components/schemas/Cluster"}}
        conditions: {type: array, items: {$ref: "#/components/schemas/Condition"}}
        failover_attempts: {type: integer}
        max_failover_attempts: {type: integer}
        switches: {type: array, items: {$ref: "#/components/schemas/Switch"}}
        state_dir: {type: string}
        tasks_socket: {type: string}
        handles_socket: {type: string}
        tasks_key_file: {type: string}
        resource:
          type: string
          description: "On Kubernetes, the MusterService as \"NAMESPACE/NAME\". Else empty."
    Revision:
      type: object
      required: [revision, time, cause, applications]
      properties:
        revision: {type: integer}
        time: {type: number}
        cause: {type: string}
        applications: {type: array, items: {type: string}}
    History:
      type: object
      required: [revisions]
      properties:
        revisions:
          type: array
          items: {$ref: "#/components/schemas/Revision"}
          description: Oldest first. The last is in force.
    RollbackRequest:
      type: object
      properties:
        revision: {type: [integer, "null"]}
    DeployRequest:
      type: object
      required: [config]
      properties:
        config: {type: string, description: YAML or JSON.}
        source: {type: string, description: Names it in messages.}
        folder: {type: string, description: What a relative working_dir is relative to.}
        restart: {type: boolean}
        ray_alias: {type: boolean, description: For all of its applications.}
        only:
          type: array
          items: {type: string}
          description: "If any, just these of its applications, and nothing else, change."
    RunRequest:
      type: object
      required: [pickle]
      properties:
        name: {type: string}
        route_prefix: {type: [string, "null"]}
        pickle: {type: string, description: Base64.}
        app_dir: {type: string}
        python: {type: string}
        external_scaler_enabled: {type: boolean}
        logging_config: {type: string, description: JSON.}
    Acknowledgement:
      type: object
      required: [revision, warnings]
      properties:
        revision: {type: integer}
        warnings: {type: array, items: {type: string}}
    Event:
      type: object
      required: [time, severity, kind, app, message, cluster, deployment, ranks, replica_id,
                 replica_rank, cause, out_of_memory]
      properties:
        time: {type: number}
        severity: {type: string}
        kind: {type: string}
        app: {type: string}
        message: {type: string}
        cluster: {type: string, description: Empty if it concerns the whole service.}
        deployment: {type: string}
        ranks: {type: array, items: {type: integer}}
        replica_id: {type: string}
        replica_rank: {type: integer}
        cause: {type: string}
        out_of_memory: {type: boolean}
    Events:
      type: object
      required: [events, cursor, more]
      properties:
        events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        cursor: {type: string, description: Where to read on.}
        more: {type: boolean}
    LogExit:
      type: object
      required: [time, reason, failed, out_of_memory]
      properties:
        time: {type: number}
        reason: {type: string}
        failed: {type: boolean}
        out_of_memory: {type: boolean}
    LogInfo:
      type: object
      required: [replica_id, kind, app, deployment, rank, epoch, end, cluster, node, started_time_s,
                 exit]
      properties:
        replica_id: {type: string}
        kind:
          type: string
          description: "\"replica\", \"import\", \"policy\", \"worker\", or a gateway's \"access\"."
        app: {type: string}
        deployment: {type: string}
        rank: {type: integer}
        epoch: {type: integer}
        end: {type: string, description: The cursor of its end.}
        cluster: {type: string}
        node: {type: string}
        started_time_s: {type: number}
        exit:
          anyOf: [{$ref: "#/components/schemas/LogExit"}, {type: "null"}]
          description: Null while it runs.
    Logs:
      type: object
      required: [logs]
      properties:
        logs: {type: array, items: {$ref: "#/components/schemas/LogInfo"}}
    LogText:
      type: object
      required: [text, cursor, more, gap]
      properties:
        text: {type: string}
        cursor: {type: string, description: Where to read on.}
        more: {type: boolean}
        gap: {type: boolean, description: The place that was asked for has been rotated away.}
    Node:
      type: object
      required: [name, resources, used, labels, replicas, draining, drain_deadline]
      properties:
        name: {type: string}
        resources: {type: object, additionalProperties: {type: number}}
        used: {type: object, additionalProperties: {type: number}}
        labels: {type: object, additionalProperties: {type: string}}
        replicas: {type: integer}
        draining: {type: boolean}
        drain_deadline: {type: [number, "null"]}
    Nodes:
      type: object
      required: [nodes]
      properties:
        nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
    DrainRequest:
      type: object
      properties:
        deadline_s: {type: [number, "null"]}
    DeploymentTraffic:
      type: object
      required: [app, deployment, rate, errors, p50_ms, p99_ms, queued, ongoing]
      properties:
        app: {type: string}
        deployment: {type: string}
        rate: {type: array, items: {type: number}}
        errors: {type: array, items: {type: number}}
        p50_ms: {type: array, items: {type: [number, "null"]}}
        p99_ms: {type: array, items: {type: [number, "null"]}}
        queued: {type: array, items: {type: integer}}
        ongoing: {type: array, items: {type: integer}}
    Traffic:
      type: object
      required: [step_s, end, deployments]
      properties:
        step_s: {type: number}
        end: {type: number, description: "Of the last step, in seconds since 1970."}
        deployments: {type: array, items: {$ref: "#/components/schemas/DeploymentTraffic"}}
    Concern:
      type: object
      required: [kind, severity, cluster, app, deployment, node, subject, cause, cure, detail,
                 ranks]
      properties:
        kind: {type: string}
        severity: {enum: [info, warning, error]}
        cluster: {type: string}
        app: {type: string}
        deployment: {type: string}
        node: {type: string}
        subject: {type: string}
        cause: {type: string}
        cure: {type: string}
        detail: {type: string}
        ranks:
          type: array
          items: {type: integer}
          description: "The lowest, if there are very many."
    Explanation:
      type: object
      required: [concerns]
      properties:
        concerns:
          type: array
          items: {$ref: "#/components/schemas/Concern"}
          description: Worst first.
    WorkerCounts:
      type: object
      required: [busy, idle]
      properties:
        busy: {type: integer}
        idle: {type: integer}
    WaitingTasks:
      type: object
      required: [name, count, reason]
      properties:
        name: {type: string}
        count: {type: integer}
        reason: {type: string}
    RunningTasks:
      type: object
      required: [name, count]
      properties:
        name: {type: string}
        count: {type: integer}
    Actor:
      type: object
      required: [name, state, node, restarts, reason]
      properties:
        name: {type: string}
        state: {type: string}
        node: {type: string}
        restarts: {type: integer}
        reason: {type: string}
    Retry:
      type: object
      required: [time, name, attempt, failed_node, node, reason]
      properties:
        time: {type: number}
        name: {type: string}
        attempt: {type: integer}
        failed_node: {type: string}
        node: {type: string}
        reason: {type: string}
    ClusterTasks:
      type: object
      required: [cluster, workers, waiting, running, actors, retries, retries_total]
      properties:
        cluster: {type: string}
        workers: {$ref: "#/components/schemas/WorkerCounts"}
        waiting: {type: array, items: {$ref: "#/components/schemas/WaitingTasks"}}
        running: {type: array, items: {$ref: "#/components/schemas/RunningTasks"}}
        actors: {type: array, items: {$ref: "#/components/schemas/Actor"}}
        retries:
          type: array
          items: {$ref: "#/components/schemas/Retry"}
          description: Oldest first.
        retries_total: {type: integer}
    Tasks:
      type: object
      required: [clusters]
      properties:
        clusters: {type: array, items: {$ref: "#/components/schemas/ClusterTasks"}}
    DrainPlanRequest:
      type: object
      required: [drain]
      properties:
        drain: {type: string, description: The node.}
        deadline_s: {type: [number, "null"]}
    RollbackPlanRequest:
      type: object
      required: [rollback]
      properties:
        rollback: {type: [integer, "null"], description: Null is the config before the present one.}
    PlannedPlacement:
      type: object
      required: [ranks, from, to]
      properties:
        ranks: {type: string}
        from: {type: [string, "null"], description: The node that serves them now.}
        to: {type: [string, "null"], description: The one that would in the end.}
    PlannedChange:
      type: object
      required: [cluster, app, deployment, action, replicas, ranks, note, placements]
      properties:
        cluster: {type: string}
        app: {type: string}
        deployment: {type: string, description: Empty if it concerns the whole application.}
        action: {type: string}
        replicas: {type: integer}
        ranks: {type: string, description: "\"0-3, 7\"."}
        note: {type: string}
        placements: {type: array, items: {$ref: "#/components/schemas/PlannedPlacement"}}
    UnimportedApp:
      type: object
      required: [app, app_dir]
      properties:
        app: {type: string}
        app_dir:
          type: string
          description: Where its code is used in place. Empty if it has a working_dir.
    Plan:
      type: object
      required: [summary, changes, spare, missing, exact, warnings, unimported]
      properties:
        summary: {type: string}
        changes: {type: array, items: {$ref: "#/components/schemas/PlannedChange"}}
        spare: {type: object, additionalProperties: {type: number}}
        missing: {type: object, additionalProperties: {type: number}}
        exact:
          type: boolean
          description: False if the nodes depend on how long replicas take to start and stop.
        warnings: {type: array, items: {type: string}}
        unimported: {type: array, items: {$ref: "#/components/schemas/UnimportedApp"}}
    Ticket:
      type: object
      required: [ticket, expires_in_s]
      properties:
        ticket: {type: string}
        expires_in_s: {type: number}
    Session:
      type: object
      required: [session, expires_in_s]
      properties:
        session: {type: string}
        expires_in_s: {type: number}
    ScaleRequest:
      type: object
      required: [num_replicas]
      properties:
        num_replicas: {type: integer}
