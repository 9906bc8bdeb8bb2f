-- A client that times out leaves its server waiting for ever to send the reply.
--
-- In a Go program that is a leaked goroutine. The fix gives the channel room for
-- the one reply, so that the server needs nobody to receive it.
local function request(name, capacity, bug)
  return {
    name = name, mode = "stress",
    state = { reply = lab.chan(capacity), got = 0 },
    actors = {
      client = function(s)
        local _, answer = lab.select(s.reply, "1ms")
        s.got = answer
      end,
      server = function(s)
        lab.sleep("8ms") -- the work, which usually takes too long
        s.reply:send(42)
      end,
    },
    outcome = { "got" },
    allow = bug and { "42" } or { "0", "42" }, expect = bug,
  }
end

return {
  request("unbuffered", 0, { "deadlock" }),
  request("buffered", 1),
}
