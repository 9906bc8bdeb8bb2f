-- A compare-and-swap succeeds on a stack whose top has gone and come back, and revives a removed node.
--
-- The stack starts as nodes 1, 2, 3. The outcome is 1 if a node that was taken
-- off for good is on top again. The fix keeps a version beside the node's number.
-- The links are volatile, because a slow thread may read one while its node is pushed again.
local NODES = 4 -- top is version * NODES + node

local function stack(name, versioned, bug)
  local function replace(s, old, node)
    local version = versioned and math.floor(old / NODES) + 1 or 0
    return s.top:cas(old, version * NODES + node)
  end
  local function pop(s)
    while true do
      local top = s.top:load()
      if replace(s, top, s.below[top % NODES]) then return top % NODES end
    end
  end
  local function push(s, node)
    repeat
      local top = s.top:load()
      s.below[node] = top % NODES
    until replace(s, top, node)
  end
  return {
    name = name, mode = "stress",
    state = { top = lab.atomic(1), below = lab.array(3, lab.volatile(0)), kept = 0 },
    before = function(s) s.below[1], s.below[2] = 2, 3 end,
    actors = {
      busy = function(s)
        local first = pop(s)
        s.kept = pop(s)
        push(s, first)
      end,
      slow = pop,
    },
    outcome = function(s) return s.top % NODES == s.kept end,
    allow = { "0" }, interesting = bug, expect = bug,
  }
end

return {
  stack("bare pointer", false, { "1" }),
  stack("with a version", true),
}
