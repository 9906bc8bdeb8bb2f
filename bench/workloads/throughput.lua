-- Short actors, each with a twin in baselines/handwritten. --set actor=NAME picks one.
local actors = {}

-- One increment, in each way that there is to make it.
function actors.plain(s) s.plain = s.plain + 1 end
function actors.atomic(s) s.atomic:add(1) end
function actors.mutex(s) s.mu:lock(); s.plain = s.plain + 1; s.mu:unlock() end
function actors.cas(s)
  repeat local old = s.atomic:load() until s.atomic:cas(old, old + 1)
end

-- Plain fields alone, where nothing hides the interpreter's cost.
function actors.wrap(s)
  if s.plain < 1000 then s.plain = s.plain + 1 else s.plain = 0 end
end
function actors.ring(s)
  local i = s.plain % 16 + 1
  s.ring[i] = s.ring[i] + 1
  s.plain = i
end

-- A little work under a lock.
function actors.transfer(s) s.mu:lock(); s.plain = s.plain + 1; s.other = s.other - 1; s.mu:unlock() end
function actors.read(s)
  s.rw:rlock(); local value = s.plain; s.rw:runlock()
  if value < 0 then s.other = 1 end
end
function actors.locked_wrap(s) s.mu:lock(); actors.wrap(s); s.mu:unlock() end
function actors.locked_ring(s) s.mu:lock(); actors.ring(s); s.mu:unlock() end
function actors.withdraw(s)
  s.mu:lock()
  if s.plain < 7 then
    s.plain = 1000
    s.mu:unlock()
    return
  end
  s.plain = s.plain - 7
  s.mu:unlock()
end

-- Channels, conditions, wait groups and semaphores.
function actors.channel(s) s.jobs:send(1); s.jobs:recv() end
function actors.select(s) s.jobs:send(1); lab.select(s.jobs, s.quit) end
function actors.poll_one(s)
  if lab.select(s.quit, "default") == 1 then s.other = 1 end
end
function actors.poll_two(s)
  if lab.select(s.quit, s.jobs, "default") == 1 then s.other = 1 end
end
function actors.length(s)
  if #s.jobs > 0 then s.other = 1 end
end
function actors.signal(s) s.mu:lock(); s.changed:signal(); s.mu:unlock() end
function actors.waitgroup(s) s.group:add(1); s.group:done() end
function actors.semaphore(s) s.permits:acquire(); s.permits:release() end

-- These two need two threads, which take turns.
function actors.cond_ping_pong(s, id)
  s.mu:lock()
  while s.plain ~= id - 1 do s.changed:wait(s.mu) end
  s.plain = 2 - id
  s.changed:signal()
  s.mu:unlock()
end
function actors.handover(s, id)
  if id == 1 then s.quit:send(1) else s.quit:recv() end
end

return {
  mode = "throughput",
  state = {
    plain = 0, atomic = lab.atomic(0), mu = lab.mutex(), other = 0, rw = lab.rwmutex(), ring = lab.array(16, 0),
    jobs = lab.chan(2), quit = lab.chan(), changed = lab.cond(), group = lab.waitgroup(), permits = lab.semaphore(2),
  },
  actors = { actors[lab.param("actor", "plain")] },
}
