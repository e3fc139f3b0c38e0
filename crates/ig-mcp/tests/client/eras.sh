# A server that starts after $2 seconds. $1 says how it takes `server/discover`: it speaks `both`
# eras, or it `refuses`, `ignores` or `exits`. Its tool `era` says which era the process is bound to.
sleep "$2"
era=modern
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$id" "$1"; }
while read -r line; do
  id=${line#*\"id\":}
  id=${id%%,*}
  case $1:$line in
    both:*'"server/discover"'*) reply '{"supportedVersions":["2026-07-28"]}' ;;
    refuses:*'"server/discover"'*) printf '{"id":%s,"error":{"code":-32601}}\n' "$id" ;;
    exits:*'"server/discover"'*) exit 1 ;;
    *'"initialize"'*) era=legacy; reply '{"protocolVersion":"2025-03-26"}' ;;
    *'"tools/list"'*) reply '{"tools":[]}' ;;
    *'"name":"era"'*) reply "{\"said\":\"$era\"}" ;;
    *'"name":"batch"'*) echo "[{\"method\":\"x\"},$(reply '{"said":"in a batch"}')]" ;;
    *'"name":"latin1"'*) reply "$(printf '{"said":"caf\351"}')" ;;
  esac
done
