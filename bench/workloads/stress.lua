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
  random = function(s)
    if lab.random(0, 1) == 0 then s.x = s.x + 1 else s.x = s.x + 10 end
  end,
  channel = function(s, id) s.queue:send(id); s.x = s.queue:recv() end,
  unbuffered = function(s, id)
    if id == 1 then s.pipe:send(7) else s.x = s.pipe:recv() end
  end,
  select = function(s, id)
    if id == 1 then s.pipe:send(7) else s.x = lab.select(s.queue, s.pipe) end
  end,
  waitgroup = function(s) s.x = s.x + 1; s.group:done(); s.group:wait() end,
  cond = function(s, id)
    s.mu:lock()
    if id == 1 then s.x = 1; s.ready:signal() end
    while s.x == 0 do s.ready:wait(s.mu) end
    s.mu:unlock()
  end,
}
return {
  mode = "stress",
  state = {
    x = 0, slots = lab.array(2, 0), mu = lab.mutex(), rw = lab.rwmutex(),
    queue = lab.chan(2), pipe = lab.chan(0), group = lab.waitgroup(2), ready = lab.cond(),
  },
  actors = { actors[lab.param("actor", "straight")] },
  outcome = { "x" },
}
