-- Two threads that take two locks in opposite orders deadlock. One order for all cannot.
--
-- The first run expects its deadlock, and shows the line at which each thread waits.
local function own_first(id) return id, 3 - id end
local function lower_first() return 1, 2 end

local function accounts(name, order, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { locks = lab.array(2, lab.mutex()), transfers = 0 },
    actors = { teller = function(s, id)
      local first, second = order(id)
      s.locks[first]:lock()
      s.locks[second]:lock()
      s.transfers = s.transfers + 1
      s.locks[second]:unlock()
      s.locks[first]:unlock()
    end },
    outcome = { "transfers" },
    allow = { "2" }, expect = bug,
  }
end

return {
  accounts("own lock first", own_first, { "deadlock" }),
  accounts("lower lock first", lower_first),
}
