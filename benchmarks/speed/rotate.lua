-- For wrk: sends in rotation the requests of a file, in which each follows a line with its length.
local requests, sent = {}, 0

function init(args)
  local file = assert(io.open(args[1], "rb"))
  for length in file:lines() do
    requests[#requests + 1] = file:read(tonumber(length))
  end
end

function request()
  sent = sent % #requests + 1
  return requests[sent]
end

function done(summary, latency)
  local errors = 0
  for _, count in pairs(summary.errors) do
    errors = errors + count
  end
  print(string.format(
    '{"requests": %d, "microseconds": %d, "median": %d, "errors": %d}',
    summary.requests, summary.duration, latency:percentile(50), errors))
end
