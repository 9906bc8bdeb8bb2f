-- Hooks run in order, and see the sets and the run.
local log = {}
local function note(word) log[#log + 1] = word end
return {
  cycles = 2, threads = "1, 3", state = fields(),
  actors = { function(s) s.n:add(1) end },
  before = function(s) s.n = 100; note("before") end,
  end_of_cycle = function(s, cycle) note(cycle .. "=" .. s.n); lab.count(cycle) end,
  end_of_set = function(_, set) note(set.threads .. ":" .. set.outcomes["2"] .. ":" .. set.cycles) end,
  after = function(_, run)
    local got = table.concat(log, " ")
    assert(got == "before 1=101 2=102 1:1:2 1=105 2=108 3:1:2", got)
    assert(run.cycles == 4 and run.sets[2].copies == 3 and run.outcomes["1"] == 2 and run.outcomes["9"] == nil)
    assert(run.sets[1].elapsed_ns > 0 and run.sets[1].calls == nil)
  end,
}
---
-- What before leaves starts every fresh cycle, and what end_of_cycle writes does not.
return {
  mode = "stress", cycles = 3000, threads = 1, state = fields(),
  before = function(s) s.x, s.a[2] = 40, 1; s.ch:send(2) end,
  actors = { function(s) s.x = s.x + s.a[2] + s.ch:recv() end },
  end_of_cycle = function(s) lab.count(s.x .. "_" .. s.y); s.y = 9; assert(s.y == 9) end,
  allow = { "43_0" }, expect = { "43_0" },
}
---
-- Ids follow the sorted names, and copies hold in every set.
return {
  cycles = 1, threads = 2, fresh = true, state = { who = lab.array(3, 0) },
  actors = { zebra = function(s, id) s.who[id] = 9 end, ant = { function(s, id) s.who[id] = 1 end, copies = 1 } },
  outcome = { "who" }, allow = { "1_9_9" }, expect = { "1_9_9" },
}
---
-- What the top level counts belongs to the run.
lab.count("early")
return { actors = { idle }, expect = { "early" } }
---
-- Tables and functions that only look like the state's are left alone.
local box = { list = { add = function(self, n) return self.base + n end, base = 1 } }
local mine = { increment = function(n) return n + 1 end }
return hook(function(s) assert(box.list:add(2) == 3 and mine.increment(s.x) == 1 and tostring(s.x) == "0") end)
---
-- A hook may assign variables that no actor reads, even of the same name.
local step, calls = 1, 0
local lib = { reset = function() step = 0 end, note = function() calls = calls + 1 end }
return {
  state = fields(), actors = { function(s) s.x = step end },
  after = function() local step = step; step = step + 1; lib.note(); seen = step end,
}
---
local step = 1
return {
  state = fields(), after = function() step = 2 end,
  actors = { function(s) s.x = step end }, --> refused: step is compiled .* but after assigns it on line \d+
}
---
step = 1
local lib = {}
function lib:bump() pcall(function() step = step + 1 end) end
local function helper() return step end --> refused: but before assigns it
return { state = fields(), before = function() lib:bump() end, actors = { idle }, outcome = function() return helper() end }
---
local step = 1
local calls = { function() step = 2 end }
return {
  state = fields(), before = function() for _, f in ipairs(calls) do f() end end,
  actors = { function(s) s.x = step end }, --> failed: before changed step
}
---
local config = { steps = { 1, 2 } }
return {
  cycles = 3, state = fields(), end_of_cycle = function() table.insert(config.steps, 3) end,
  actors = { function(s, id) s.x = config.steps[id] end }, --> failed: end_of_cycle changed the table config.steps
}
---
-- A change in the last of many cycles is found, however large the table.
local steps = {}
for i = 1, 500 do steps[i] = i end
return {
  cycles = 100, state = fields(), end_of_cycle = function(_, cycle) if cycle == 100 then steps[400] = 0 end end,
  actors = { function(s, id) s.x = steps[id] end }, --> failed: changed the table steps
}
---
return { fresh = true, state = fields(), actors = { idle },
  after = function(s) print(s.x) end } --> refused: after has no one s
---
local function show(state) return state.x end --> failed: end_of_set has no one s
return { fresh = true, state = fields(), actors = { idle }, end_of_cycle = show, end_of_set = function(s) show(s) end }
---
return hook(function(s, run) print(s.flga) end) --> refused: did you mean s.flag\?
---
return hook(function(s, run) print(s["fl" .. "ga"]) end) --> failed: did you mean s.flag\?
---
return hook(function(s, run) s["z" .. 1] = 1 end) --> failed: s.z1 is not a state field
---
return hook(function(s, run) s.x = 0.5 end) --> failed: must be an integer, not 0.5
---
return hook(function(s, run) s.x = "1" end) --> failed: must be an integer
---
return hook(function(s, run) s.flag = 1 end) --> failed: must be a boolean
---
return hook(function(s, run) s.a = 1 end) --> failed: assign its elements
---
return hook(function(s, run) s.mu = 1 end) --> failed: cannot be assigned
---
return hook(function(s, run) print(s.a[4]) end) --> failed: out of range
---
return hook(function(s, run) print(s.a.first) end) --> failed: must be an integer
---
return hook(function(s, run) s.x:add(1) end) --> failed: declare it with lab.atomic
---
return hook(function(s, run) s.n:ad(1) end) --> failed: did you mean :add\?
---
return hook(function(s, run) s.mu.lock() end) --> failed: write s.mu:lock\(\)
---
return hook(function(s, run) s.ch:recv() end) --> failed: would wait for ever
---
return hook(function(s, run) lab.increment(1) end) --> failed: an integer field of s
---
return hook(function(s, run) lab.count() end) --> failed: lab.count\(key\)
---
return hook(function(s, run) lab.count(0.5) end) --> failed: a string, an integer or a boolean
---
return hook(function(s, run) lab.record({}) end) --> failed: not a table
---
return hook(function(s, run) lab.record(0 / 0) end) --> failed: finite
---
return hook(function(s, run) lab.sleep(1) end) --> failed: with a unit
---
return hook(function(s, run) print(run.cycels) end) --> failed: did you mean run.cycles\?
---
return hook(function(s, run) print(run.sets[1].thread) end) --> failed: did you mean set.threads\?
---
return hook(function(s, run) prnt(1) end) --> failed: did you mean print\?
---
local function bump(counter) counter:add(1) end --> failed: name it in the call itself
return hook(function(s) bump(s.n) end)
---
local size
return {
  state = fields(), before = function() size = 3 end,
  actors = { function(s) s.x = size end }, --> refused: but before assigns it
}
---
local found = 0
return {
  actor(function(s) s.x = found end), --> refused: but after assigns it
  hook(function(s) found = s.x end),
}
---
-- The builtins that read a table take s and its arrays.
return {
  state = { a = lab.array(3, 2), n = 5 },
  actors = { function(s) s.a[2] = 7 end },
  after = function(s)
    local sum, names = 0, {}
    for i, v in ipairs(s.a) do sum = sum + i * v end
    for name in pairs(s) do names[#names + 1] = name end
    assert(sum == 22 and table.concat(s.a, "_") == "2_7_2" and math.max(unpack(s.a)) == 7)
    assert(table.concat(names, " ") == "a n")
  end,
}
---
return {
  state = { mu = lab.mutex() },
  actors = { function() end },
  after = function(s) ipairs(s.mu) end, --> failed: not an array
}
---
-- A helper may guard a use of s that only some of its workloads allow.
local function workload(fresh, extra)
  local state = { n = 0 }
  if extra then state.more = 0 end
  return {
    fresh = fresh, state = state,
    actors = { function(s) if extra then s.more = 1 end end },
    end_of_cycle = function(s) assert(not extra or s.more == 1) end,
    after = function(s)
      if fresh then return end
      assert(s.n == 0)
    end,
  }
end
return workload(true, false)
---
return {
  fresh = true, state = { n = 0 },
  actors = { function() end },
  after = function(s, run) if run.cycles > 0 then print(s.n) end end, --> failed: no one s
}
---
return {
  state = { count = 0 },
  actors = { function() end },
  after = function(s) if s.count > 0 then print(s.cuont) end end, --> refused: did you mean s.count
}
---
return { actors = { function() end }, after = function() lab.count(("x"):rep(4097)) end } --> failed: 4,096 bytes
---
assert(math.random(1e9) ~= lab.random(1, 1e9))
return { actors = { function() end } }
---
local steps = { 1, 2, 3 }
return {
  cycles = 200, state = { n = 0 },
  actors = { function(s) s.n = steps[1] end }, --> failed: end_of_cycle changed steps\[1\]
  end_of_cycle = function(_, cycle) steps[1] = cycle == 150 and 5 or 1 end,
}
