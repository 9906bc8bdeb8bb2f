-- Two increments of a fresh counter can leave 1.
return {
  mode = "stress",
  threads = 2,
  state = { count = 0 },
  actors = { function(s) s.count = s.count + 1 end },
  outcome = { "count" },
  interesting = { "1" },
}
