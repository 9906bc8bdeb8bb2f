-- A spin lock that is freed by a relaxed store can, on Arm, be free before the work inside it is done.
--
-- The outcome is a counter that each thread increments inside the lock. The fix is a release store.
local function spin_lock(name, unlock, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { held = lab.atomic(false), count = 0 },
    actors = { worker = function(s)
      while s.held:swap(true, "acquire") do end
      s.count = s.count + 1
      s.held:store(false, unlock)
    end },
    outcome = { "count" },
    allow = { "2" }, interesting = bug, expect = bug and { "race" },
  }
end

return {
  spin_lock("relaxed", "relaxed", { "1" }),
  spin_lock("release", "release"),
}
