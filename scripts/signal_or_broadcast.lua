-- Where threads wait on one condition for different things, a signal can wake the wrong one.
--
-- Producers and consumers share a buffer of one item. A consumer's signal, meant for a
-- producer, wakes the other consumer, which finds nothing and waits again. So do all.
local function buffer(name, wake, bug)
  local function change(from, to)
    return function(s)
      for _ = 1, 2 do
        s.mu:lock()
        while s.items ~= from do s.changed:wait(s.mu) end
        s.items = to
        wake(s.changed)
        s.mu:unlock()
      end
    end
  end
  return {
    name = name, mode = "stress", threads = 2,
    state = { mu = lab.mutex(), changed = lab.cond(), items = 0 },
    actors = { consumer = change(1, 0), producer = change(0, 1) },
    outcome = { "items" },
    allow = { "0" }, expect = bug,
  }
end

return {
  buffer("signal", function(cond) cond:signal() end, { "deadlock" }),
  buffer("broadcast", function(cond) cond:broadcast() end),
}
