-- On Arm a store can pass an earlier load, so each thread may read what the other has yet to write.
--
-- Each thread loads one field and then stores 1 in the other. The fix acquires the load. So
-- does a store that depends on the load, but only until a compiler sees through the dependency.
local function pair(name, load, bug)
  return {
    name = name, mode = "stress",
    state = { x = lab.atomic(0), y = lab.atomic(0), a = 0, b = 0 },
    actors = {
      left = function(s)
        s.a = s.x:load(load)
        s.y:store(1, "relaxed")
      end,
      right = function(s)
        s.b = s.y:load(load)
        s.x:store(1, "relaxed")
      end,
    },
    outcome = { "a", "b" },
    allow = { "0_0", "0_1", "1_0" }, interesting = bug,
  }
end

return {
  pair("relaxed", "relaxed", { "1_1" }),
  pair("acquire", "acquire"),
}
