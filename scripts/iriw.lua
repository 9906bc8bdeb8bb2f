-- Independent reads of independent writes: on Arm two readers can disagree on which write came first.
--
-- The outcome is 1 if each saw one write without the other, and not the same one. On Arm only a
-- reader's own loads can be out of order, so acquire loads would do. C lets those disagree too,
-- as POWER does, so the fix is sequentially consistent.
local function readers(name, order, bug)
  local function sees_only(first, second)
    local saw_first = first:load(order)
    local saw_second = second:load(order)
    return saw_first and not saw_second
  end
  return {
    name = name, mode = "stress",
    state = { x = lab.atomic(false), y = lab.atomic(false), x_first = false, y_first = false },
    actors = {
      read_xy = function(s) s.x_first = sees_only(s.x, s.y) end,
      read_yx = function(s) s.y_first = sees_only(s.y, s.x) end,
      write_x = function(s) s.x:store(true, order) end,
      write_y = function(s) s.y:store(true, order) end,
    },
    outcome = function(s) return s.x_first and s.y_first end,
    allow = { "0" }, interesting = bug,
  }
end

return {
  readers("relaxed", "relaxed", { "1" }),
  readers("sequentially consistent", "seq_cst"),
}
