-- The same three threads in lockstep, tallied by a hook.
return {
  cycles = 200000,
  fresh = true,
  state = { integer = 0, a = 0, b = 0, c = 0 },
  actors = {
    function(s) s.integer = 1; s.a = s.integer end,
    function(s) s.integer = 2; s.b = s.integer end,
    function(s) s.c = s.integer end,
  },
  end_of_cycle = function(s) lab.count(s.a .. "_" .. s.b .. "_" .. s.c) end,
}
