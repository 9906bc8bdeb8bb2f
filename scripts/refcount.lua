-- Two owners drop a reference, then look at the count, and both free the object.
--
-- The outcome is how often it was freed. The fix decides on the value that its own decrement returned.
local function drop_then_look(s)
  s.refs:add(-1)
  if s.refs:load() == 0 then s.freed:add(1) end
end

local function drop(s)
  if s.refs:add(-1) == 0 then s.freed:add(1) end
end

local function object(name, owner, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { refs = lab.atomic(2), freed = lab.atomic(0) },
    actors = { owner = owner },
    outcome = { "freed" },
    allow = { "1" }, interesting = bug, expect = bug,
  }
end

return {
  object("drop, then look", drop_then_look, { "2" }),
  object("use the result", drop),
}
