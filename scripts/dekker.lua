-- Dekker's lock is right under every interleaving, and wrong on a CPU that buffers stores.
--
-- The outcome is a counter that each thread increments inside the lock.
local function worker(s, id)
  local other = 3 - id
  s.wants[id] = true
  while s.wants[other] do
    if s.turn ~= id then
      s.wants[id] = false
      while s.turn ~= id do end
      s.wants[id] = true
    end
  end
  s.count = s.count + 1
  s.turn = other
  s.wants[id] = false
end

local function dekker(name, flag, turn, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { wants = lab.array(2, flag), turn = turn, count = 0 },
    actors = { worker = worker },
    outcome = { "count" },
    allow = { "2" }, interesting = bug, expect = bug,
  }
end

return {
  dekker("plain", false, 1, { "1" }),
  dekker("volatile", lab.volatile(false), lab.volatile(1)),
}
