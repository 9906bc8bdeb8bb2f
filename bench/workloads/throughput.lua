-- Short actors, each with a twin in baselines/handwritten. --set actor=NAME picks one.
local actors = {
  plain = function(s) s.plain = s.plain + 1 end,
  atomic = function(s) s.atomic:add(1) end,
  mutex = function(s) s.mu:lock(); s.plain = s.plain + 1; s.mu:unlock() end,
  cas = function(s)
    repeat local old = s.atomic:load() until s.atomic:cas(old, old + 1)
  end,
  transfer = function(s) s.mu:lock(); s.plain = s.plain + 1; s.other = s.other - 1; s.mu:unlock() end,
  read = function(s)
    s.rw:rlock(); local value = s.plain; s.rw:runlock()
    if value < 0 then s.other = 1 end
  end,
  wrap = function(s)
    if s.plain < 1000 then s.plain = s.plain + 1 else s.plain = 0 end
  end,
  ring = function(s)
    local i = s.plain % 16 + 1
    s.ring[i] = s.ring[i] + 1
    s.plain = i
  end,
}
return {
  mode = "throughput",
  state = { plain = 0, atomic = lab.atomic(0), mu = lab.mutex(), other = 0, rw = lab.rwmutex(), ring = lab.array(16, 0) },
  actors = { actors[lab.param("actor", "plain")] },
}
