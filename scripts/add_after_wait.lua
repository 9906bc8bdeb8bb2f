-- A goroutine that adds itself to a wait group may be too late: the wait has already returned.
--
-- The channel stands for the go statement. The fix adds before it.
local function spawn(name, parent_adds, bug)
  return {
    name = name, mode = "stress",
    state = { go = lab.chan(1), wg = lab.waitgroup(), result = lab.atomic(0), saw = 0 },
    actors = {
      child = function(s)
        s.go:recv()
        if not parent_adds then s.wg:add(1) end
        s.result = 42
        s.wg:done()
      end,
      parent = function(s)
        if parent_adds then s.wg:add(1) end
        s.go:send(1)
        s.wg:wait()
        s.saw = s.result
      end,
    },
    outcome = { "saw" },
    allow = { "42" }, interesting = bug, expect = bug,
  }
end

return {
  spawn("the child adds", false, { "0" }),
  spawn("the parent adds", true),
}
