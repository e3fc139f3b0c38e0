// Times, numbers and names as people read them.

const RELATIVE = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNITS = [
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
];

/**
 * Such as "5 minutes ago" or "in 2 days".
 * @param {string} time
 */
export function fromNow(time) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  const unit = UNITS.find(([, length]) => Math.abs(seconds) >= length);
  if (unit) {
    return RELATIVE.format(Math.round(seconds / unit[1]), unit[0]);
  }
  return seconds > 5 ? "in under a minute" : "just now";
}

/**
 * The local time, with the date unless that is today's.
 * @param {string | number} time
 * @param {{seconds?: boolean}} options
 */
export function clock(time, { seconds = false } = {}) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) {
    return "unknown";
  }
  const now = new Date();
  const isToday = date.toDateString() === now.toDateString();
  return date.toLocaleString(undefined, {
    year: date.getFullYear() === now.getFullYear() ? undefined : "numeric",
    month: isToday ? undefined : "short",
    day: isToday ? undefined : "numeric",
    hour: "2-digit",
    minute: "2-digit",
    second: seconds ? "2-digit" : undefined,
    hourCycle: "h23",
  });
}

/**
 * Such as "1 tool" or "2,500 tools".
 * @param {number} count
 * @param {string} noun
 */
export function countOf(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * An agent's name, with its tenant unless that is the default one.
 * @param {string | undefined} tenant
 * @param {string | undefined} agent
 */
export function holder(tenant, agent) {
  return tenant && tenant !== "default" && agent ? `${tenant}/${agent}` : (agent ?? "");
}
