// What the console and the admin API answer, for the type check. No browser loads this file.

interface Operator {
  name: string | null;
  role: "reviewer" | "admin";
  tenant: string | null;
}

interface Session {
  operator: Operator | null;
  team_page: string | null;
}

/** What a screen is opened with. */
interface Visit {
  operator: Operator;
  /** The part of the address after the screen's name, such as an approval's id. */
  item: string;
  params: URLSearchParams;
  /** Fires when the person leaves the screen. */
  signal: AbortSignal;
}

interface AuditEvent {
  id: number;
  ts: string;
  decision: string;
  tool: string;
  check?: string;
  reason?: string;
  remedy?: string;
  tenant?: string;
  agent_id?: string;
  arg_keys?: string[];
  arguments?: string;
  origins?: string[];
  hidden?: string[];
  restored?: string[];
  observed?: { stage: string; reason: string; remedy: string }[];
  capability_token_id?: string;
  pending_id?: string;
  decided_by?: string;
  intent_summary?: string;
  latency_ms?: number;
  remote_ip?: string;
}

interface StageResult {
  title: string;
  outcome: "passed" | "skipped" | "observed" | "refused" | "waiting" | "failed" | "not_reached";
  detail: string;
}

interface Bucket {
  start: string;
  allow: number;
  block: number;
  escalate: number;
}

interface Histogram {
  step_seconds: number;
  buckets: Bucket[];
}

interface Approval {
  pending_id: string;
  tenant: string;
  agent_id: string;
  tool: string;
  args?: unknown;
  intent_summary?: string;
  reason: string;
  status: "pending" | "approved" | "rejected" | "timeout";
  created_at: string;
  expires_at: string;
  decided_at?: string;
  decided_by?: string;
  decide_note?: string;
  used?: boolean;
}

interface RevealedValue {
  argument: string;
  placeholder: string;
  type: string;
  value: string | null;
  origins: { server: string; tool: string; field?: string }[];
}

interface ChangedTool {
  server: string;
  tool: string;
  pinned: string;
  seen: string;
}

type Login =
  | { state: "needs_login"; command: string }
  | {
      state: "logged_in";
      issuer: string;
      scopes: string[];
      missing_scopes: string[];
      ends_at: number | null;
    }
  | { state: "per_user"; people: number }
  | { state: "unknown" };

interface ServerStatus {
  name: string;
  transport: string;
  problem: string | null;
  login: Login | null;
  tools: { name: string; description: string; state: "offered" | "withheld" | "left_out" }[];
}

interface GatewayStatus {
  id: string;
  started_at: string;
  servers: ServerStatus[];
}

interface Budget {
  kind: "calls" | "calls_per_minute" | "cents_per_minute";
  limit: number;
  left: number | null;
}

interface ListedToken {
  id: string;
  jti: string;
  fingerprint: string;
  renewal_id: string;
  subject: string;
  tenant: string;
  minted_by: string;
  listed_at: string;
  expires_at: string;
  status: "active" | "expired" | "revoked" | "halted";
  is_renewable: boolean;
  allows: string[];
  budgets: Budget[];
  children: ListedToken[];
}

interface KillSwitch {
  type: "global" | "tenant" | "agent";
  tenant?: string;
  value?: string;
  reason?: string;
  set_at: string;
  set_by?: string;
}

/** The parts of JSON's access to source text that the console uses. */
interface JSON {
  parse(
    text: string,
    reviver: (key: string, value: any, context?: { source?: string }) => any,
  ): any;
  rawJSON(text: string): unknown;
}
