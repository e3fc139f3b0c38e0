# Lets a page's commands run as they are written, with no other host, fixed port or endless wait.

gateway=
stop() { if [[ $gateway ]]; then kill "$gateway"; wait "$gateway"; gateway=; fi; }
trap stop EXIT

real() { env -u INTENTGATE_POSTGRES_URL -u INTENTGATE_REDIS_URL -u OTEL_EXPORTER_OTLP_ENDPOINT "$IGCTL" "$@"; }

igctl() {
  case "$*" in
    serve*://*) "$IGCTL" check "${@:2}" ;;
    *://*) echo "only serve may name a URL" >&2; return 9 ;;
    serve*) serve "$@" ;;
    *--follow* | console*) real "$@" --help ;;
    *) real "$@" ;;
  esac
}

# Leaves a gateway running at $url, with the demo's server in place of any command.
serve() {
  stop
  local flags=()
  while [[ $# != 0 && $1 != -- ]]; do flags+=("$1"); shift; done
  : >gateway.log
  env -i PATH="$PATH" INTENTGATE_STATE_DIR="$INTENTGATE_STATE_DIR" INTENTGATE_ADDR=127.0.0.1:0 \
    "$IGCTL" "${flags[@]}" ${1:+-- "$IGCTL" demo-server} >gateway.log 2>&1 &
  gateway=$!
  until url=$(grep -o 'http://127.0.0.1:[0-9]* ' gateway.log); do
    kill -0 "$gateway" || { cat gateway.log >&2; return 9; }
    sleep 0.05
  done
}

curl() {
  [[ $1 == http://127.0.0.1:8080/* ]] || { echo "give the gateway's URL first" >&2; return 9; }
  command curl --silent --show-error --noproxy '*' "${url% }${1#*8080}" "${@:2}" >&2 && grep -q '"result"' stderr.log
}

# try COMMAND EXIT_CODE PART_OF_STDERR
try() {
  eval "$1" >/dev/null 2>stderr.log
  local code=$?
  [[ $code == "$2" && $(<stderr.log) == *"$3"* ]] && return
  printf '%s\nexited %s, not %s with "%s":\n%s\n' "$1" "$code" "$2" "$3" "$(<stderr.log)" >&2
  exit 1
}

# Most pages take it that a gateway has run here before.
try 'igctl mint --subject earlier' 0 ''
