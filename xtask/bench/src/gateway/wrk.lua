-- Arguments: a file of requests, each ending in a zero byte, and any text that replies must hold.
-- Without that text there is no `response`, so wrk copies no reply into Lua.

local only_thread

function setup(thread)
  only_thread = thread
end

function init(args)
  local requests, latest, expected = {}, 0, args[2]
  for text in assert(io.open(args[1], "rb")):read("*a"):gmatch("(%Z+)%z") do
    requests[#requests + 1] = text
  end

  request = function()
    latest = latest % #requests + 1
    return requests[latest]
  end

  if expected then
    response = function(_, _, body)
      if not (body or ""):find(expected, 1, true) then wrong_reply = body or "" end
    end
  end
end

function done(summary, latency)
  for kind, count in pairs(summary.errors) do
    if count > 0 then print("fault: " .. count .. " of the kind " .. kind) end
  end
  local wrong_reply = only_thread:get("wrong_reply")
  if wrong_reply then print("fault: the reply " .. wrong_reply) end
  print(("figures: %d %d %d"):format(summary.requests, summary.duration, latency:percentile(50)))
end
