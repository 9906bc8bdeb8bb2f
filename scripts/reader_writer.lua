-- A read lock is shared, so two threads that fill a cache under it both do the work.
--
-- The outcome is how often the cache was filled. The fix takes the write lock,
-- and looks again, since another thread may have come between the two locks.
local function fill(s)
  if not s.cached then
    s.fills:add(1)
    s.cached = true
  end
end

local function fill_while_reading(s)
  s.rw:rlock()
  fill(s)
  s.rw:runlock()
end

local function fill_while_writing(s)
  s.rw:rlock()
  local cached = s.cached
  s.rw:runlock()
  if not cached then
    s.rw:lock()
    fill(s)
    s.rw:unlock()
  end
end

local function cache(name, user, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { rw = lab.rwmutex(), cached = false, fills = lab.atomic(0) },
    actors = { user = user },
    outcome = { "fills" },
    allow = { "1" }, interesting = bug, expect = bug,
  }
end

return {
  cache("under the read lock", fill_while_reading, { "2" }),
  cache("under the write lock", fill_while_writing),
}
