-- A seqlock's reader must also retry while the sequence is odd, or it reads half a write.
--
-- The outcome is the pair that the reader accepted. The writer changes both halves from 0 to 1.
local function writer(s)
  s.seq = 1
  s.x = 1
  s.y = 1
  s.seq = 2
end

local function seqlock(name, checks_odd, bug)
  return {
    name = name, mode = "stress",
    state = { seq = lab.volatile(0), x = lab.volatile(0), y = lab.volatile(0), a = 0, b = 0 },
    actors = {
      reader = function(s)
        repeat
          local seq = s.seq
          s.b = s.y
          s.a = s.x
        until s.seq == seq and (not checks_odd or seq % 2 == 0)
      end,
      writer = writer,
    },
    outcome = { "a", "b" },
    allow = { "0_0", "1_1" }, interesting = bug, expect = bug,
  }
end

return {
  seqlock("unchanged", false, { "1_0" }),
  seqlock("unchanged and even", true),
}
