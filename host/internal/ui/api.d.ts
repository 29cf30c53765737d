// The JSON of package api, as far as the page reads it.

/** A user's value, left as JSON text so that its digits and the order of its keys are kept. */
type Raw = string;
type Query = Record<string, string | number | string[] | undefined>;
type State = "starting" | "active" | "inactive" | "rebalancing" | "stopping";

interface Status {
  name: string;
  state: State;
  started: string;
  uptime_seconds: number;
  window_seconds: number;
  guarantees: string[];
  host: Process;
  checkpoints: number;
  last_checkpoint?: string;
  dead_letters: number;
  cluster?: Cluster;
  bottleneck?: { component: string; reason: string };
  components: Component[];
  edges: Edge[];
}

interface Cluster {
  name: string;
  partitions: number;
  waiting_for?: string;
  hosts: ClusterHost[];
}

interface ClusterHost {
  name: string;
  self?: boolean;
  state: "active" | "inactive" | "starting" | "waiting" | "standby";
  partitions: number[];
  lag: number;
  unread_messages: number;
  unread_bytes: number;
  last_checkpoint?: string;
}

/** What a component and a task both have. */
interface Measures {
  executed: number;
  emitted: number;
  transferred: number;
  acked: number;
  failed: number;
  restarts: number;
  capacity: number;
  child_seconds: number;
  complete_latency_ms?: Latency;
  execute_latency_ms?: Latency;
  process_latency_ms?: Latency;
  in_rate: number;
  out_rate: number;
  queued: number;
  watermark_lag_seconds?: number;
  waiting_for?: string;
  child?: Process;
}

interface Component extends Measures {
  name: string;
  role: "spout" | "bolt";
  kind: string;
  language: string;
  streams: { name: string; fields: string[]; emitted: number; acked?: number; failed?: number }[];
  metrics?: { name: string; kind?: string; value: number }[];
  tasks: Task[];
}

interface Task extends Measures {
  id: number;
  index: number;
  uptime_seconds: number;
}

type Latency = Record<"mean" | "p50" | "p90" | "p99" | "max", number>;

interface Process {
  pid?: number;
  cpu: number;
  memory_bytes: number;
}

interface Edge {
  from: string;
  stream: string;
  to: string;
  grouping: string;
  fields?: string[];
  cut?: boolean;
  tuples: number;
  rate: number;
  executed: number;
  acked: number;
  failed: number;
}

interface Point {
  time: string;
  in_rate: number;
  out_rate: number;
  fail_rate: number;
  capacity: number;
  queued: number;
  latency_ms?: Latency;
  watermark_lag_seconds?: number;
  cpu: number;
  memory_bytes: number;
}

interface LogEntry {
  number: number;
  time: string;
  level: "info" | "warning" | "error";
  component?: string;
  task?: number;
  message: string;
}

interface Page<Item> {
  items: Item[];
  next?: string;
}

interface Letter {
  component: string;
  error?: string;
  origin?: { spout: string; file?: string; place?: string; line: number };
  tuple: Raw;
  from?: string;
  stream?: string;
  time: string;
  detail?: string;
}

interface Sample {
  time: string;
  task: number;
  stream: string;
  place?: string;
  tuple: Raw;
  abridged?: boolean;
}

interface Trace {
  place: string;
  finished: boolean;
  total_ms: number;
  spans: Span[];
}

interface Span {
  parent: number;
  component: string;
  task: number;
  received: number;
  batch: number;
  queued_ms: number;
  began_ms: number;
  ended_ms: number;
  emitted: number;
  samples?: Sample[];
  error?: string;
}

interface Skew {
  seconds: number;
  fields: string[];
  tuples: number;
  by_task: number[];
  keys: { key: Raw; share: number; task: number }[];
}

interface PolicyBolt {
  component: string;
  editable: boolean;
  folder: boolean;
  inputs: { stream: string; fields: string[] }[];
  policies: Policy[];
}

interface Policy {
  name: string;
  description?: string;
  running: boolean;
  error?: string;
  text?: string;
  running_text?: string;
  alerts: number;
  suppressed_alerts: number;
  dropped_matches: number;
  refused_events: number;
  partial_matches: number;
  held: number;
}

interface Alert {
  component: string;
  raised: string;
  policy: string;
  severity: string;
  query: string;
  time: string;
  values: Raw;
  events: { name: string; stream: string; time: string; values: Raw }[];
}
