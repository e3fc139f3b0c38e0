# An MCP server on standard input and output, whose tools misbehave as their names say.
reply() { printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$1" "$2"; }
text() { reply "$1" "{\"content\":[{\"type\":\"text\",\"text\":\"$2\"}]}"; }

echo 'a banner that is not JSON'
while read -r line; do
  [ ${#line} -lt 9999 ] || continue
  id=${line#*\"id\":}
  id=${id%%,*}
  case $line in
    *'"initialize"'*) reply "$id" '{"protocolVersion":"2024-11-05"}' ;;
    *'"tools/list"'*) reply "$id" '{"tools":[]}' ;;
    *'"name":"pid"'*) text "$id" $$ ;;
    *'"name":"crash"'*) exit 1 ;;
    *'"name":"hold"'*) held=$id; touch "$1" ;;
    *'"name":"release"'*) text "$id" release; text "$held" hold ;;
    *'"name":"stall"'*) text "$id" stalling; until [ -e "$1" ]; do sleep 0.05; done ;;
    *'"name":"pay"'*) paid=yes ;;
    *'"name":"paid"'*) text "$id" "${paid:-no}" ;;
    *'"name":"huge"'*) text "$id" "$(printf '%05000d' 0)" ;;
    *'"name":"ask"'*)
      echo '{"jsonrpc":"2.0","id":"theirs","method":"ping"}'
      read -r answer
      reply "$id" "{\"structuredContent\":$answer}" ;;
    *'"name":"grandchild"'*)
      trap '' TERM
      sleep 600 >"$1" &
      text "$id" $! ;;
  esac
done
wait
