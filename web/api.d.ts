// The fields of the control API's replies that the page reads. docs/control-api.md has the rest.
declare namespace Api {
  type Severity = "info" | "warning" | "error";

  interface Replica {
    replica_id: string;
    state: string;
    rank: number;
    node: string | null;
    pid: number | null;
    outdated: boolean;
    waiting: string;
    gang_id: string | null;
    gang_rank: number | null;
  }

  interface Deployment {
    status: string;
    message: string;
    target_num_replicas: number;
  }

  interface Application {
    status: string;
    message: string;
    route_prefix: string | null;
    deployments: Record<string, Deployment>;
  }

  interface HealthTimer {
    application: string | null;
    elapsed_s: number;
    limit_s: number;
    paused: boolean;
  }

  interface Cluster {
    id: string;
    role: string;
    purpose: string;
    created_time_s: number;
    ready: boolean;
    traffic_percent: number;
    capacity_percent: number;
    message: string;
    timers: HealthTimer[];
    controller_error: string;
    applications: Record<string, Application>;
  }

  interface Status {
    cluster: string;
    revision: number;
    resource: string;
    http: { host: string; port: number; tls: boolean };
    target_capacity: number | null;
    clusters: Cluster[];
    conditions: { type: string; holds: boolean; reason: string; message: string }[];
    failover_attempts: number;
    max_failover_attempts: number;
    switches: { time: number; kind: string; from: string; to: string; reason: string }[];
  }

  interface Place {
    cluster: string;
    app: string;
    deployment: string;
  }

  interface Headcount extends Place {
    states: Record<string, number>;
    gang_size: number;
    autoscales: boolean;
  }

  interface Summary {
    time: number;
    status: Status;
    headcounts: Headcount[];
    roster_version: string;
  }

  interface ReplicaGroup extends Place {
    replicas: Replica[];
  }

  interface Roster {
    version: string;
    groups: ReplicaGroup[];
  }

  interface Concern extends Place {
    kind: string;
    severity: Severity;
    node: string;
    subject: string;
    cause: string;
    cure: string;
    detail: string;
  }

  interface Series {
    app: string;
    deployment: string;
    rate: number[];
    errors: number[];
    p50_ms: (number | null)[];
    p99_ms: (number | null)[];
    queued: number[];
    ongoing: number[];
  }

  interface Traffic {
    step_s: number;
    end: number;
    deployments: Series[];
  }

  interface Node {
    name: string;
    resources: Record<string, number>;
    used: Record<string, number>;
    labels: Record<string, string>;
    replicas: number;
    draining: boolean;
    drain_deadline: number | null;
  }

  interface Event extends Place {
    time: number;
    severity: Severity;
    kind: string;
    message: string;
  }

  interface Log extends Place {
    replica_id: string;
    kind: string;
    rank: number;
    node: string;
    started_time_s: number;
    exit: { time: number; reason: string; failed: boolean; out_of_memory: boolean } | null;
  }

  interface Revision {
    revision: number;
    time: number;
    cause: string;
    applications: string[];
  }

  interface Plan {
    summary: string;
    changes: {
      app: string;
      deployment: string;
      action: string;
      replicas: number;
      ranks: string;
      note: string;
    }[];
    spare: Record<string, number>;
    warnings: string[];
  }

  interface ClusterTasks {
    cluster: string;
    workers: { busy: number; idle: number };
    waiting: { name: string; count: number; reason: string }[];
    running: { name: string; count: number }[];
    actors: { name: string; state: string; node: string; restarts: number; reason: string }[];
    retries: {
      time: number;
      name: string;
      attempt: number;
      failed_node: string;
      node: string;
      reason: string;
    }[];
    retries_total: number;
  }

  // What each route that is polled as a whole gives.
  interface Replies {
    history: { revisions: Revision[] };
    logs: { logs: Log[] };
    nodes: { nodes: Node[] };
    tasks: { clusters: ClusterTasks[] };
    traffic: Traffic;
  }
}
