-- A lock that tests and then sets lets in two threads that both saw it free.
--
-- The outcome is a counter that each thread increments inside the lock.
local function test_then_set(held)
  while held:load() do end
  held:store(true)
end

local function test_and_set(held)
  while held:swap(true) do end
end

local function spin_lock(name, acquire, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { held = lab.atomic(false), count = 0 },
    actors = { worker = function(s)
      acquire(s.held)
      s.count = s.count + 1
      s.held:store(false)
    end },
    outcome = { "count" },
    allow = { "2" }, interesting = bug, expect = bug,
  }
end

return {
  spin_lock("test, then set", test_then_set, { "1" }),
  spin_lock("swap", test_and_set),
}
