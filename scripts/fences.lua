-- A fence between the store and the load removes store buffering, and so does volatile.
--
-- See `lab explain` with `--outcome 0_0` for the store that waits in a buffer.
-- The fenced fields are still racy, so a compiler need not keep that fix. Volatile holds
-- everywhere, but only on both accesses: on Arm a plain load passes a volatile store.
local function nothing() end

local function pair(name, field, between, bug)
  return {
    name = name, mode = "stress",
    state = { x = field, y = field, a = 0, b = 0 },
    actors = {
      left = function(s) s.x = 1; between(); s.a = s.y end,
      right = function(s) s.y = 1; between(); s.b = s.x end,
    },
    outcome = { "a", "b" },
    allow = { "0_1", "1_0", "1_1" }, interesting = bug, expect = bug,
  }
end

return {
  pair("plain", 0, nothing, { "0_0" }),
  pair("fenced", 0, lab.fence),
  pair("volatile", lab.volatile(0), nothing),
}
