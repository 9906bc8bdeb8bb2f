-- One atomic counter slows down as threads are added. Shards scale, and their sum is still exact.
local function counter(name, shards)
  return {
    name = name, mode = "throughput", duration = "500ms", threads = { 1, 2, 4 },
    state = { shards = lab.array(shards, lab.atomic(0), { padded = true }) },
    actors = { counter = function(s, id) s.shards[id % shards + 1]:add(1) end },
    after = function(s, run)
      local sum = 0
      for i = 1, #s.shards do sum = sum + s.shards[i] end
      assert(sum == run.cycles, "counted " .. sum .. " of " .. run.cycles .. " calls")
    end,
  }
end

return {
  counter("one counter", 1),
  counter("sharded", lab.param("shards", 16)),
}
