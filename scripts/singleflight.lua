-- Callers share one fetch, but one that joins it before its wait group is raised reads no result.
--
-- The first caller lists its call under the mutex, and later ones wait for that call.
-- The fix makes the call ready to be waited for before anyone can find it.
local function fetch(s, id, add_under_lock)
  s.mu:lock()
  if s.in_flight ~= 0 then
    local shared = s.calls[s.in_flight]
    s.mu:unlock()
    shared.wg:wait()
    return shared.result
  end
  local call = s.calls[id]
  s.in_flight = id
  if add_under_lock then call.wg:add(1) end
  s.mu:unlock()
  if not add_under_lock then
    lab.sleep("10us") -- as a preemption might
    call.wg:add(1)
  end

  call.result = 42
  call.wg:done()
  s.mu:lock()
  s.in_flight = 0
  s.mu:unlock()
  return call.result
end

local function group(name, add_under_lock, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = {
      mu = lab.mutex(), in_flight = 0, got = lab.array(2, 0),
      calls = lab.array(2, { wg = lab.waitgroup(), result = 0 }),
    },
    actors = { caller = function(s, id) s.got[id] = fetch(s, id, add_under_lock) end },
    outcome = function(s) return math.min(s.got[1], s.got[2]) end,
    allow = { "42" }, interesting = bug, expect = bug,
  }
end

return {
  group("add after unlock", false, { "0" }),
  group("add under the lock", true),
}
