-- Two buyers see the last ticket, and both take it. Atomic steps do not make an atomic whole.
--
-- The outcome is what is left in stock. The fix checks and acts in one step.
local function check_then_take(s)
  if s.stock:load() > 0 then s.stock:add(-1) end
end

local function take_if_unchanged(s)
  repeat
    local left = s.stock:load()
  until left == 0 or s.stock:cas(left, left - 1)
end

local function shop(name, buyer, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { stock = lab.atomic(1) },
    actors = { buyer = buyer },
    outcome = { "stock" },
    allow = { "0" }, interesting = bug, expect = bug,
  }
end

return {
  shop("check, then take", check_then_take, { "-1" }),
  shop("compare and swap", take_if_unchanged),
}
