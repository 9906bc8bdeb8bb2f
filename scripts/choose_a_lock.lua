-- Which way to share a counter is fastest depends on how often it is read.
--
-- Each call reads the counter or adds one to it. Try several shares of reads at once:
--
--   lab examples choose_a_lock | lab run - --sweep reads=0,50,90,99
local reads = lab.param("reads", 90) -- how many calls in 100 only read
local shards = lab.param("shards", 16)

local function counter(name, state, read, add)
  return {
    name = name, mode = "throughput", duration = "200ms", threads = 2, state = state,
    actors = { user = function(s, id)
      if lab.random(1, 100) <= reads then read(s) else add(s, id) end
    end },
  }
end

local function add_under_lock(s)
  s.lock:lock()
  s.count = s.count + 1
  s.lock:unlock()
end

return {
  counter("mutex", { lock = lab.mutex(), count = 0 }, function(s)
    s.lock:lock()
    local count = s.count
    s.lock:unlock()
    return count
  end, add_under_lock),

  -- Readers do not wait for each other, but each still writes to the lock's cache line.
  counter("rwmutex", { lock = lab.rwmutex(), count = 0 }, function(s)
    s.lock:rlock()
    local count = s.count
    s.lock:runlock()
    return count
  end, add_under_lock),

  counter("atomic", { count = lab.atomic(0) },
    function(s) return s.count:load() end,
    function(s) s.count:add(1) end),

  -- Each thread adds to a cache line of its own, so a reader has to visit them all.
  counter("sharded", { counts = lab.array(shards, lab.atomic(0), { padded = true }) }, function(s)
    local sum = 0
    for i = 1, shards do sum = sum + s.counts[i]:load() end
    return sum
  end, function(s, id) s.counts[id % shards + 1]:add(1) end),
}
