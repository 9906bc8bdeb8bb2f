-- Six ways to add one. The first two lose updates.
local function bare(s) lab.increment(s.count) end

local function locked(s)
  s.mu:lock()
  s.count = s.count + 1
  s.mu:unlock()
end

local function retried(s)
  repeat
    local old = s.count:load()
  until s.count:cas(old, old + 1)
end

local function way(name, field, actor)
  return { name = name, cycles = 500000, threads = 2, state = { count = field, mu = lab.mutex() }, actors = { actor } }
end

return {
  way("plain", 0, bare),
  way("volatile", lab.volatile(0), bare),
  way("mutex", 0, locked),
  way("mutex and volatile", lab.volatile(0), locked),
  way("atomic", lab.atomic(0), bare),
  way("cas loop", lab.atomic(0), retried),
}
