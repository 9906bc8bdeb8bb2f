-- Peterson's lock lets both threads in when each one's load passes its own stores.
--
-- The outcome is a counter that each thread increments inside the lock.
local function worker(s, id)
  local other = 3 - id
  s.wants[id] = true
  s.turn = other
  while s.wants[other] and s.turn == other do end
  s.count = s.count + 1
  s.wants[id] = false
end

local function peterson(name, flag, turn, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { wants = lab.array(2, flag), turn = turn, count = 0 },
    actors = { worker = worker },
    outcome = { "count" },
    allow = { "2" }, interesting = bug, expect = bug,
  }
end

return {
  peterson("plain", false, 0, { "1" }),
  peterson("volatile", lab.volatile(false), lab.volatile(0)),
}
