-- An auditor sees money vanish between two atomic accounts. An invariant over both needs a lock over both.
--
-- The outcome is the total that the auditor found.
local function bank(name, locking, bug)
  local function guarded(s, work)
    if locking then s.mu:lock() end
    work()
    if locking then s.mu:unlock() end
  end
  return {
    name = name, mode = "stress",
    state = { from = lab.atomic(100), to = lab.atomic(0), mu = lab.mutex(), total = 0 },
    actors = {
      auditor = function(s) guarded(s, function() s.total = s.to + s.from end) end,
      teller = function(s) guarded(s, function() s.from:add(-10); s.to:add(10) end) end,
    },
    outcome = { "total" },
    allow = { "100" }, interesting = bug, expect = bug,
  }
end

return {
  bank("two atomics", false, { "90" }),
  bank("one lock", true),
}
