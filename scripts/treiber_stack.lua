-- A lock-free stack that publishes a node before linking it loses all that lay below.
--
-- The stack starts with node 1. One thread pushes node 2, and another pops. The outcome
-- counts the nodes that are popped or still on the stack. The fix is Treiber's: link first.
local function link_last(s, node)
  local below = s.top:swap(node)
  s.nodes[node].next = below
end

local function link_first(s, node)
  repeat
    local below = s.top:load()
    s.nodes[node].next = below
  until s.top:cas(below, node)
end

local function pop(s)
  while true do
    local top = s.top:load()
    if top == 0 or s.top:cas(top, s.nodes[top].next) then return top end
  end
end

local function stack(name, push, bug)
  return {
    name = name, mode = "stress",
    state = { top = lab.atomic(1), nodes = lab.array(2, { next = 0 }), popped = 0 },
    actors = {
      popper = function(s) s.popped = pop(s) end,
      pusher = function(s) push(s, 2) end,
    },
    outcome = function(s)
      local count, node = math.min(s.popped, 1), s.top
      while node ~= 0 do count, node = count + 1, s.nodes[node].next end
      return count
    end,
    allow = { "2" }, interesting = bug, expect = bug,
  }
end

return {
  stack("link last", link_last, { "1" }),
  stack("link first", link_first),
}
