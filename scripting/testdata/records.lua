-- Records, lists and arrays inside one another mean the same in an actor and in a hook.
local function check(s)
  assert(s.q.head == 1 and s.seq[3] == 7 and #s.seq == 3 and s.flags[2])
  s.q.tail:add(4)
  lab.increment(s.q.head, 2)
  s.q.mu:lock()
  local node, other = s.nodes[1], s.nodes[2]
  other.value = node.value + other.value
  node.kids[2] = s.q.tail
  s.q.mu:unlock()
  assert(s.nodes[2].value == 30 and s.nodes[1].kids[2] == 6 and s.nodes[2].kids[1] == 3 and s.q.head == 3)
  assert(node == s.nodes[1] and node ~= other and #other.kids == 2)
  for i = 1, #s.grid do
    for j = 1, #s.grid[i] do s.grid[i][j] = 10 * i + j end
  end
  assert(s.grid[1][3] == 13 and s.grid[2][1] == 21)
end
local function state()
  return {
    q = { head = 1, tail = lab.atomic(2), mu = lab.mutex() }, seq = { 5, 6, 7 }, flags = { false, true },
    nodes = { { value = 10, kids = { 1, 2 } }, { kids = { 3, 4 }, value = 20 } }, grid = lab.array(2, lab.array(3, 0)),
  }
end
return { { cycles = 1, state = state(), actors = { check } }, { state = state(), actors = { idle }, after = check } }
---
-- A local walks a list, and may be nil.
return {
  state = { nodes = { { value = 1, next = 3 }, { value = 4, next = 0 }, { value = 2, next = 2 } } },
  actors = { function(s)
    local node, last, sum = s.nodes[1], nil, 0
    while node do
      sum, last = 10 * sum + node.value, node
      node = node.next ~= 0 and s.nodes[node.next] or nil
    end
    assert(sum == 124 and last == s.nodes[2])
  end },
}
---
-- The fields of padded and of packed records do not overlap.
local function shards(options)
  return {
    state = { first = 9, shards = lab.array(3, { mu = lab.mutex(), n = 0, ch = lab.chan(1), rw = lab.rwmutex(), m = 5 }, options), last = 8 },
    actors = { function(s)
      for i = 1, 3 do local shard = s.shards[i]; shard.mu:lock(); shard.rw:lock(); shard.n = i; shard.ch:send(i) end
      for i = 1, 3 do local shard = s.shards[i]; assert(shard.n == shard.ch:recv() and shard.m == 5); shard.mu:unlock(); shard.rw:unlock() end
      assert(s.first == 9 and s.last == 8)
    end },
  }
end
return { shards(), shards({ padded = true }) }
---
return { state = { q = { a = 1, b = { 2, 3 } } }, actors = { idle }, after = function(s)
  local names = {}
  for name in pairs(s.q) do names[#names + 1] = name end
  assert(table.concat(names) == "ab" and table.concat(s.q.b, ",") == "2,3")
end }
---
return {
  state = { q = { head = 1, mu = lab.mutex() }, nodes = { { a = 2, b = true }, { a = 3, b = false } } },
  actors = { idle }, outcome = { "q", "nodes", "nodes[2].a", "q.head" }, allow = { "1_2_1_3_0_3_1" },
}
---
return { state = { nodes = lab.array(2, { next = 0 }) }, actors = { function(s)
  local node = s.nodes[s.nodes[1].next]
  node.next = 1 --> failed: index 0 is out of range: s.nodes has elements 1 to 2
end } }
---
return { state = { grid = lab.array(2, lab.array(3, 0)) }, actors = { function(s, id)
  s.grid[1][id + 3] = 1 --> failed: index 4 is out of range: s.grid\[i\] has elements 1 to 3
end } }
---
return { state = { grid = lab.array(2, lab.array(3, 0)) }, actors = { function(s, id)
  s.grid[id + 2][1] = 1 --> failed: index 3 is out of range: s.grid has elements 1 to 2
end } }
---
return { state = { rows = lab.array(2, { locks = lab.array(3, lab.mutex()) }) }, actors = { function(s)
  s.rows[2].locks[1]:unlock() --> failed: unlock of s.rows\[2\].locks\[1\], which
end } }
---
return { state = { q = { head = 0 } }, actors = { function(s) s.q.haed = 1 end } } --> refused: did you mean s.q.head\?
---
return { state = { a = lab.array(2, { next = 0 }) }, actors = { idle },
  after = function(s) print(s.a[1].nxet) end } --> refused: did you mean s.a\[i\].next\?
---
return { state = { q = { head = 0 } }, actors = { function(s) s.q = 1 end } } --> refused: assign its fields, as in s.q.head = v
---
return { state = { q = { head = 0 } }, actors = { function(s) s.q:push(1) end } } --> refused: call push\(s.q\)
---
return { state = { top = 0, a = lab.array(2, { n = 0 }) }, actors = { function(s) s.top = s.a[1] end } } --> refused: use its index
---
return { state = { top = 0 }, actors = { function(s) s.top.next = 1 end } } --> refused: the index of a record
---
return { state = { a = lab.array(2, { n = 0 }) }, actors = { function(s) s.a.n = 1 end } } --> refused: s.a is an array
---
return { state = { list = { 1, true } }, actors = { idle } } --> refused: state.list\[2\] is not like state.list\[1\]
---
return { state = { list = { { a = 1 }, { b = 1 } } }, actors = { idle } } --> refused: is not like
---
return { state = { mixed = { 1, a = 2 } }, actors = { idle } } --> refused: must be a record, with a name for each field, or a list
---
return { state = { q = {
  name = "queue", --> refused: state.q.name must be a 64-bit integer
} }, actors = { idle } }
---
local ring = {}
ring.next = ring --> refused: past the limit of 16 tables
return { state = { ring = ring }, actors = { idle } }
---
local wide = lab.array(1000, 0)
for _ = 1, 12 do wide = { wide, wide, wide, wide, wide, wide, wide, wide } end
return { state = { wide = wide }, actors = { idle } } --> refused: past the limit of 1,048,576 cells
---
return { state = { q = { head = 0 } }, actors = { idle }, outcome = { "q.head[1]" } } --> refused: s.q.head has no part \[1\]
---
return { state = { q = { head = 0 } }, actors = { idle }, end_of_cycle = function(s) lab.count(s.q.head) end,
  forbid = { "none" } } --> refused: no call of lab.count can give
---
-- ipairs goes through arrays of the state and constant tables.
local steps, none = { { by = 2 }, { by = 3 }, nil, { by = 9 } }, {}
return both(function(s)
  for i in ipairs(s.a) do s.a[i] = i end
  for _, lock in ipairs(s.locks) do lock:lock() end
  local digits = 0
  for i, v in ipairs(s.a) do
    if i == 3 then break end
    for _, step in ipairs(s.flag and none or steps) do digits = 10 * digits + v * step.by end
  end
  for _ in ipairs(none) do error("empty") end
  assert(digits == 2346 and not s.locks[2]:trylock())
end)
---
return actor(function(s)
  for _, count in ipairs(s.counts) do count:add(2) end
  assert(s.counts[1] + s.counts[2] == 4)
end)
---
return actor(function(s) for _ in ipairs(s.x) do end end) --> refused: the argument of ipairs must be an array
---
-- A hook can print any part of the state.
return { state = { q = { mu = lab.mutex(), nodes = { { on = true }, { on = false } }, n = lab.atomic(3) } }, actors = { idle },
  after = function(s)
    assert(tostring(s.q.nodes) == "{{on = true}, {on = false}}")
    assert(tostring(s) == "{q = {mu = lab.mutex, nodes = {{on = true}, {on = false}}, n = 3}}")
  end }
---
return hook(function(s) table.sort(s.a) end) --> failed: copy it first
