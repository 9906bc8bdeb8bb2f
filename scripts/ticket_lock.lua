-- Two threads that draw the same ticket are served together.
--
-- The outcome is a counter that each thread increments inside the lock.
local function load_and_store(dispenser)
  local ticket = dispenser:load() + 1
  dispenser:store(ticket)
  return ticket
end

local function fetch_and_add(dispenser) return dispenser:add(1) end

local function ticket_lock(name, draw, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { dispenser = lab.atomic(0), serving = lab.volatile(1), count = 0 },
    actors = { worker = function(s)
      local ticket = draw(s.dispenser)
      while s.serving < ticket do end
      s.count = s.count + 1
      s.serving = ticket + 1
    end },
    outcome = { "count" },
    allow = { "2" }, interesting = bug, expect = bug,
  }
end

return {
  ticket_lock("load and store", load_and_store, { "1" }),
  ticket_lock("fetch and add", fetch_and_add),
}
