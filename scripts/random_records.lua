-- A worker stores a random number at a steady pace, for `lab poll --find "value % 4 == 0"`.
return {
  cycles = 30,
  every = lab.param("every", "1s"),
  state = { drawn = 0 },
  actors = { function(s) s.drawn = lab.random(1, 100) end },
  end_of_cycle = function(s) lab.record(s.drawn) end,
}
