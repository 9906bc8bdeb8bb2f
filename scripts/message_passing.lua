-- A relaxed flag does not carry the data with it: on Arm the reader can see the flag and miss the data.
--
-- The outcome is what the reader got: -1 if nothing was ready. No run on x86 shows 0, so ask
-- `lab explain` with `--outcome 0`. The fix releases the flag, and acquires it.
local function handover(name, store, load, bug)
  return {
    name = name, mode = "stress",
    state = { data = 0, ready = lab.atomic(false), got = -1 },
    actors = {
      reader = function(s)
        if s.ready:load(load) then
          s.got = s.data
        end
      end,
      writer = function(s)
        s.data = 42
        s.ready:store(true, store)
      end,
    },
    outcome = { "got" },
    allow = { "-1", "42" }, interesting = bug, expect = bug and { "race" },
  }
end

return {
  handover("relaxed", "relaxed", "relaxed", { "0" }),
  handover("release and acquire", "release", "acquire"),
}
