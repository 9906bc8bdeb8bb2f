-- Two writers read back what they wrote while a third thread watches. Nine outcomes are possible.
return {
  mode = "stress",
  state = { integer = 0, a = 0, b = 0, c = 0 },
  actors = {
    function(s) s.integer = 1; s.a = s.integer end,
    function(s) s.integer = 2; s.b = s.integer end,
    function(s) s.c = s.integer end,
  },
  outcome = { "a", "b", "c" },
}
