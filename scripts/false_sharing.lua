-- Counters that share nothing but a cache line still contend. Padding gives each its own.
local SLOTS = 8

local function counters(name, padded)
  return {
    name = name, mode = "throughput", duration = "500ms", threads = { 1, 2, 4 },
    state = { slots = lab.array(SLOTS, lab.atomic(0), { padded = padded }) },
    actors = { counter = function(s, id) s.slots[(id - 1) % SLOTS + 1]:add(1) end },
  }
end

return {
  counters("adjacent", false),
  counters("padded", true),
}
