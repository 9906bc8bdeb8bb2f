-- A ring for one producer and one consumer needs no lock, but on Arm both of its indexes need an order.
--
-- The producer sends 1, 2 and 3 through two slots, and the outcome is whether they came out as sent.
-- The tail says that a slot is filled, and the head that it may be filled again. Each is released by
-- the thread that moves it, and acquired by the other.
local SLOTS, ITEMS = 2, 3

local function ring(name, store, load, bug)
  return {
    name = name, mode = "stress",
    state = { slots = lab.array(SLOTS, 0), head = lab.atomic(0), tail = lab.atomic(0), got = lab.array(ITEMS, 0) },
    actors = {
      consumer = function(s)
        for head = 0, ITEMS - 1 do
          while s.tail:load(load) == head do end
          s.got[head + 1] = s.slots[head % SLOTS + 1]
          s.head:store(head + 1, store)
        end
      end,
      producer = function(s)
        for tail = 0, ITEMS - 1 do
          while tail - s.head:load(load) == SLOTS do end
          s.slots[tail % SLOTS + 1] = tail + 1
          s.tail:store(tail + 1, store)
        end
      end,
    },
    outcome = function(s) return s.got[1] == 1 and s.got[2] == 2 and s.got[3] == 3 end,
    allow = { true }, interesting = bug, expect = bug and { "race" },
  }
end

return {
  ring("relaxed", "relaxed", "relaxed", { false }),
  ring("release and acquire", "release", "acquire"),
}
