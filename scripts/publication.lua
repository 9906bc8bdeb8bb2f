-- A reader sees the flag but not the data. Write the data first, and publish it last.
--
-- The outcome is what the reader got: -1 if nothing was ready. The flag is
-- volatile, so that neither a compiler nor a weaker CPU undoes the right order.
local function flag_first(s) s.ready = true; s.data = 42 end
local function data_first(s) s.data = 42; s.ready = true end

local function handover(name, writer, bug)
  return {
    name = name, mode = "stress",
    state = { data = 0, ready = lab.volatile(false), got = 0 },
    actors = {
      reader = function(s) s.got = s.ready and s.data or -1 end,
      writer = writer,
    },
    outcome = { "got" },
    allow = { "-1", "42" }, interesting = bug, expect = bug,
  }
end

return {
  handover("flag first", flag_first, { "0" }),
  handover("data first", data_first),
}
