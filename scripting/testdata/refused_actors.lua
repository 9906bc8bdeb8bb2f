return actor(function(s, id) s.flga = true end) --> refused: s.flga is not a state field; did you mean s.flag\?
---
return actor(function(s, id) s.weight = 1 end) --> refused: declare it in state
---
return actor(function(s, id) s.x = flag and 1 or 0 end) --> refused: flag is not defined; did you mean s.flag\?
---
local steps = 2
return actor(function(s, id) s.x = setps end) --> refused: did you mean steps\?
---
local config = { step = 1 }
return actor(function(s, id) s.x = config.stpe end) --> refused: did you mean config.step\?
---
return actor(function(s, id) lab.incremnt(s.x) end) --> refused: did you mean lab.increment\?
---
return actor(function(s, id) s.n:ad(1) end) --> refused: did you mean :add\?
---
return actor(function(s, id) s.x:add(1) end) --> refused: s.x is a plain integer, which has no method :add; declare it with lab.atomic
---
return actor(function(s, id) s.mu:rlock() end) --> refused: declare it with lab.rwmutex
---
return actor(function(s, id) s.on:add(1) end) --> refused: s.on is a boolean
---
return actor(function(s, id) s.mu.lock() end) --> refused: with a colon, as in s.mu:lock\(\)
---
return actor(function(s, id) s.n:cas(1) end) --> refused: write s.n:cas\(old, new\)
---
return actor(function(s, id) s.n:load_plain(1) end) --> refused: wrong number of arguments
---
return actor(function(s, id) s.mu = 1 end) --> refused: cannot be assigned
---
return actor(function(s, id) s.a = 1 end) --> refused: assign its elements
---
return actor(function(s, id) s.x = s.a end) --> refused: not the array s.a
---
return actor(function(s, id) s.x = s.y[1] end) --> refused: s.y, a plain integer
---
return actor(function(s, id) s[id] = 1 end) --> refused: declare a lab.array
---
return actor(function(s, id) if s.x then end end) --> refused: 0 is true in Lua
---
return actor(function(s, id) while 1 do end end) --> refused: 0 is true in Lua
---
return actor(function(s, id) s.flag = not s.x end) --> refused: 0 is true in Lua
---
return actor(function(s, id) s.x = s.y or 1 end) --> refused: 0 is true in Lua
---
return actor(function(s, id) s.x = s.y and 1 or 2 end) --> refused: 0 is true in Lua
---
return actor(function(s, id) if s.flag and 1 or 0 then end end) --> refused: 0 is true in Lua
---
return actor(function(s, id) assert(s.x) end) --> refused: 0 is true in Lua
---
return actor(function(s, id) s.x = s.flag and 1 end) --> refused: must be an integer, not a boolean
---
return actor(function(s, id) s.x = true end) --> refused: a value for s.x must be an integer, not a boolean
---
return actor(function(s, id) s.flag = 1 end) --> refused: a value for s.flag must be a boolean
---
return actor(function(s, id) s.x = s.flag + 1 end) --> refused: write \(b and 1 or 0\)
---
return actor(function(s, id) s.flag = s.flag == 1 end) --> refused: cannot be compared
---
return actor(function(s, id) s.flag = s.flag < true end) --> refused: must be an integer
---
return actor(function(s, id) s.x = 1.5 end) --> refused: not the number 1.5
---
return actor(function(s, id) s.x = 1e19 end) --> refused: 64-bit
---
return actor(function(s, id) s.x = "1" end) --> refused: not a string
---
return actor(function(s, id) s.x = nil end) --> refused: not nil
---
return actor(function(s, id) s.x = s.y / 2 end) --> refused: write math.floor\(a / b\)
---
return actor(function(s, id) s.x = 2 ^ s.y end) --> refused: multiply instead
---
return actor(function(s, id) s.ch:send(false) end) --> refused: must be an integer
---
return actor(function(s, id) local v; s.x = v end) --> refused: not nil; give it a value first
---
return actor(function(s, id) local v = ""; for _ = 1, 2 do v = v .. "x" end end) --> refused: an earlier turn of a loop made
---
return actor(function(s, id) local v = 0; for _ = 1, 2 do s.x = v; v = true end end) --> refused: must be an integer, not a boolean
---
return actor(function(s, id) local n = s.n; n:add(1); s.x = n end) --> refused: also used as the value
---
return actor(function(s, id) local t = {} end) --> refused: cannot make a table
---
local t = { 1 }
return actor(function(s, id) for _, v in pairs(t) do s.x = v end end) --> refused: only with ipairs
---
local t = { 1 }
return actor(function(s, id) t[1] = 2 end) --> refused: cannot change the outer table t
---
local total = 0
return actor(function(s, id) total = 1 end) --> refused: cannot assign the outer variable total; keep what threads share in state
---
return actor(function(s, id) fresh = 1 end) --> refused: cannot assign the outer variable fresh
---
local mu = lab.mutex()
return actor(function(s, id) mu:lock() end) --> refused: belongs in state
---
local t = setmetatable({}, { __index = function() return 1 end })
return actor(function(s, id) s.x = t.y end) --> refused: __index
---
local f = loadstring("return 1")
return actor(function(s, id) s.x = f() end) --> refused: not a function written in this script
---
return actor(function(s, id) print(s.x) end) --> refused: print it from a hook
---
return actor(function(s, id) lab.record(s.x) end) --> refused: record it in end_of_cycle
---
return actor(function(s, id) lab.count("x") end) --> refused: cannot call lab.count
---
return actor(function(s, id) s.x = math.random(3) end) --> refused: use lab.random
---
return actor(function(s, id) s.x = lab.param("n", 1) end) --> refused: at the top level
---
return actor(function(s, id) pcall(idle) end) --> refused: cannot call pcall
---
return actor(function(s, id) error(("%d"):format(s.x)) end) --> refused: cannot call string.format
---
return actor(function(s, id) error("flag " .. s.flag) end) --> refused: tostring
---
return actor(function(s, id) lab.sleep(10) end) --> refused: a duration with a unit
---
return actor(function(s, id) lab.sleep("10") end) --> refused: not a duration
---
return actor(function(s, id) lab.increment(s.x + 0) end) --> refused: an integer field
---
return actor(function(s, id) lab.increment(s.flag) end) --> refused: an integer field
---
return actor(function(s, id) lab.increment(s.x, -1) end) --> refused: -1 times
---
return actor(function(s, id) local function f(n) return n < 1 and 0 or f(n - 1) end; s.x = f(s.y) end) --> refused: recursive
---
return actor(function(s, id) local function f(g) g(g) end; f(f) end) --> refused: limit of 200
---
return actor(function(s, id) local function counter() local n = 0; return function() n = n + 1 end end; counter()() end) --> refused: outlived
---
return actor(function(...) local s = ... end) --> refused: name each parameter
---
return actor(function() s.x = 1 end) --> refused: take it as a parameter
---
return { actors = { print }, cycles = 1 } --> refused: written in this script
---
local function set(s, v)
  s.x = v --> refused: in a helper called on line \d+
end
return actor(function(s) set(s, true) end)
---
local slow = false
return { state = { count = 0 }, actors = { function(s) if slow then s.cuont = 1 end end } } --> refused: did you mean s.count
---
local none = 0
return { state = { n = 0 }, actors = { function(s) s.n = none or 1 end } } --> refused: not a condition
