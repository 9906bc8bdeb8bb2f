-- Two copies of a short actor of some shape. --set actor=NAME picks one.
local actors = {
  straight = function(s) s.x = s.x + 1 end,
  branch = function(s, id)
    if s.x == 0 then s.x = id else s.x = s.x + 10 end
  end,
  loop = function(s)
    for _ = 1, 3 do s.x = s.x + 1 end
  end,
  array = function(s)
    local i = s.x + 1
    s.slots[i] = s.slots[i] + 1
    s.x = i
  end,
  lock = function(s) s.mu:lock(); s.x = s.x + 1; s.mu:unlock() end,
  rwlock = function(s) s.rw:lock(); s.x = s.x + 1; s.rw:unlock() end,
}
return {
  mode = "stress",
  state = { x = 0, slots = lab.array(2, 0), mu = lab.mutex(), rw = lab.rwmutex() },
  actors = { actors[lab.param("actor", "straight")] },
  outcome = { "x" },
}
