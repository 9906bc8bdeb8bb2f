-- Each thread's load can pass its own store, so both may read 0.
return {
  mode = "stress",
  state = { x = 0, y = 0, a = 0, b = 0 },
  actors = {
    left = function(s) s.x = 1; s.a = s.y end,
    right = function(s) s.y = 1; s.b = s.x end,
  },
  outcome = { "a", "b" },
  allow = { "0_1", "1_0", "1_1" },
  interesting = { "0_0" },
}
