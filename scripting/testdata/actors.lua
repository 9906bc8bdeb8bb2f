-- Arithmetic is Lua's, with the sign of the divisor.
return both(function(s)
  s.x = 7
  assert(-s.x % 3 == 2 and s.x % -3 == -2 and math.floor(-s.x / 2) == -4)
  assert(math.min(s.x, 3, 5) == 3 and math.max(s.x, 3) == 7 and math.abs(-s.x) == 7)
  assert(2 ^ 10 == 1024 and math.floor(7.5 / 2) == 3 and 0.5 * 8 == 4 and 1e3 == 1000 and 0x10 == 16 and 010 == 10)
end)
---
-- Integers have 64 bits, and wrap.
return actor(function(s)
  s.x = 9007199254740993
  assert(s.x % 2 == 1 and s.x - 1 == 9007199254740992)
  s.x = 9223372036854775807
  assert(s.x + 1 < 0)
  for _ = s.x - 2, 9223372036854775807 do s.y = s.y + 1 end
  assert(s.y == 3)
end)
---
-- A multiple assignment stores left to right.
return actor(function(s) s.x, s.x = 1, 2; assert(s.x == 2) end)
---
-- Loops.
return both(function(s)
  for i = 1, math.huge do
    s.x = i
    if i == 5 then break end
  end
  for i = 10, 1, s.x - 8 do s.y = s.y + i; i = 0 end
  local last
  repeat local left = s.x; last = left; s.x = left - 1 until left == 2
  assert(s.y == 22 and last == 2)
end)
---
-- A variable may get its first value in each arm of an if.
return both(function(s)
  local v
  if s.flag then v = 1 elseif s.x == 0 then v = 2 else error("no") end
  assert(v == 2)
end)
---
-- Helpers: local, global, in tables, methods, with several results and missing arguments.
function divide(a, b) return math.floor(a / b), a % b end
local floor, bump = math.floor, lab.increment
local Base = { step = 3 }
Base.__index = Base
function Base:advance(s) s.x = s.x + self.step end
local object = setmetatable({}, Base)
local lib = { ops = { twice = function(n, unused) return unused == nil and 2 * n or 0 end } }
return both(function(s)
  object:advance(s)
  bump(s.x, 4)
  local q, r = divide(s.x, 2)
  assert(q == 3 and r == 1 and lib.ops.twice(s.x) == 14 and floor(s.x / 3) == 2)
  assert(math.max(divide(s.x, 5)) == 2 and math.max((divide(s.x, 5))) == 1)
end)
---
-- Closures, and helpers that take them.
local function with(mu, f) mu:lock(); f(); mu:unlock() end
local function adder(n) return function(m) return n + m end end
return both(function(s)
  local total = 0
  local function add(n) total = total + n end
  for i = 1, 3 do
    with(s.locks[1], function() with(s.locks[2], function() add(adder(i)(1)) end) end)
  end
  assert(total == 9)
end)
---
-- Cells pass through parameters, locals and choices.
local function add(counter, n) return counter:add(n) end
local function fill(array, n) for i = 1, #array do array[i] = n end end
return actor(function(s, id)
  local i = id
  local mine = s.counts[i]
  i = 2
  assert(add(mine, 5) == 5 and add(s.counts[i], 1) == 1)
  add(id == 1 and s.n or s.m, 7)
  assert(s.n == 7 and s.m == 0)
  fill(s.a, 4)
  local first, second = s.mu, s.rw
  if id == 1 then first, second = second, first end
  first:lock()
  assert(s.a[3] == 4 and not s.rw:trylock() and second:trylock())
end)
---
-- A local holds the value that was loaded.
return both(function(s)
  local old = s.n
  s.n:add(1)
  assert(old == 0 and s.n == 1)
end)
---
-- Constant tables at run-time indices.
local steps, special = { 10, 20, 30, [0] = 5, [-7] = 1 }, { [2] = true }
local roles = { { name = "reader", field = "x", pause = "1us" }, { name = "writer", field = "y", pause = "2us" } }
return {
  cycles = 1, threads = 2, state = fields(),
  actors = { function(s, id)
    local role = roles[id]
    lab.sleep(role.pause)
    s[role.field] = steps[id] + steps[id - 1] + (steps[id + 2] or 0) + #steps
    if special[id] then assert(role.name == "writer") else assert(role.name == "reader") end
  end },
  after = function(s) assert(s.x == 48 and s.y == 33, s.x .. " " .. s.y) end,
}
---
-- A branch that constants rule out is not compiled.
local verbose, kind = false, "cas"
return actor(function(s)
  if verbose then print("hello") end
  if kind == "lock" then s.x:lock() elseif kind .. "!" == "cas!" then s.x = lab.cpus end
  assert(s.x >= 1)
end)
---
-- Atomics, of integers and of booleans.
return both(function(s)
  assert(s.n:add(2) == 2 and s.n:swap(5) == 2 and not s.n:cas(4, 6) and s.n:cas(5, 6) and s.n:load() == 6)
  s.n:store(7); s.m:store_plain(s.n:load_plain())
  s.counts[2]:add(s.m)
  assert(s.counts[2] == 7 and not s.on:swap(true) and s.on:cas(true, false) and not s.on)
  lab.increment(s.n, nil); lab.increment(s.v, 3); lab.increment(s.a[2], 0); lab.increment(s.a[3], s.v)
  assert(s.n == 8 and s.v == 3 and s.a[2] == 0 and s.a[3] == 3)
end)
---
-- Locks and channels.
return both(function(s)
  assert(s.mu:trylock() and not s.mu:trylock())
  s.mu:unlock()
  s.rw:rlock(); assert(not s.rw:trylock()); s.rw:runlock()
  s.ch:send(1)
  assert(s.ch:trysend(2) and not s.ch:trysend(3) and s.ch:recv() == 1)
  s.ch:close()
  local v, ok = s.ch:tryrecv()
  assert(v == 2 and ok)
  v, ok = s.ch:recv()
  assert(v == 0 and not ok)
end)
---
-- The other lab functions, and one that the embedding program registered.
return both(function(s)
  lab.fence(); lab.yield(); lab.spin(10); lab.sleep(lab.random(1, 3) .. "us")
  local n = lab.random(-2, 2)
  assert(n >= -2 and n <= 2 and lab.random(4, 4) == 4 and lab.sum(1, 2, s.x) == 3)
end)
---
return both(function(s)
  s.x = 4
  assert(s.x == 5, "x is " .. s.x .. ", flag is " .. tostring(s.flag)) --> failed: x is 4, flag is false
end)
---
return both(function(s)
  assert(s.flag) --> failed: assertion failed!
end)
---
local function check(n)
  if n < 1 then error("only " .. n) end --> failed: only 0
end
return both(function(s) check(s.x) end)
---
return actor(function(s)
  local _ = 1 % s.x --> failed: division by zero
end)
---
return actor(function(s) s.x = math.floor(1 / 0) end) --> failed: division by zero
---
return both(function(s) s.a[s.x] = 1 end) --> failed: index 0 is out of range: s.a has elements 1 to 3
---
local steps = { 1, 2 }
return actor(function(s, id) s.x = steps[id + 2] end) --> failed: steps has no element 3
---
return both(function(s) s.locks[2]:unlock() end) --> failed: unlock of s.locks\[2\], which is not locked
---
return both(function() lab.broken() end) --> failed: lab.broken: out of order
---
return both(function(s) lab.random(1, s.x) end) --> failed: the range is empty
---
local function add(s, step) s.n = s.n + (step or 1) end
return { state = { n = 0 }, actors = { function(s) add(s); add(s, 10); assert(s.n == 11) end } }
---
-- An element, or nil, goes round a loop.
local sizes, next = { 1, 3, 2 }, { 2, 3 }
return actor(function(s, id)
  local best, i, least = sizes[id], id, nil
  while i do
    best = math.max(best, sizes[i])
    if not least or sizes[i] < least then least = sizes[i] end
    i = next[i]
  end
  assert(best == 3 and least == 1)
end)
---
return actor(function(s)
  local v
  if s.flag then v = 1 end
  s.x = v --> failed: a value for s.x must be an integer, not nil
end)
