-- A signal that comes between a waiter's check and its wait wakes nobody, and the waiter sleeps for ever.
--
-- An atomic flag does not help. The fix changes the flag under the waiter's mutex,
-- which wait gives up only once the waiter can be woken.
local function without_the_mutex(s)
  s.ready = true
  s.changed:signal()
end

local function under_the_mutex(s)
  s.mu:lock()
  s.ready = true
  s.mu:unlock()
  s.changed:signal()
end

local function handshake(name, setter, bug)
  return {
    name = name, mode = "stress",
    state = { mu = lab.mutex(), changed = lab.cond(), ready = lab.atomic(false), woke = false },
    actors = {
      setter = setter,
      waiter = function(s)
        s.mu:lock()
        while not s.ready do s.changed:wait(s.mu) end
        s.mu:unlock()
        s.woke = true
      end,
    },
    outcome = { "woke" },
    allow = { "1" }, expect = bug,
  }
end

return {
  handshake("without the mutex", without_the_mutex, { "deadlock" }),
  handshake("under the mutex", under_the_mutex),
}
