-- Two threads add one to a plain counter, a million times, and lose some of it.
return {
  cycles = 1000000,
  threads = 2,
  state = { count = 0 },
  actors = { function(s) s.count = s.count + 1 end },
  after = function(s)
    assert(s.count == 2000000, "lost " .. 2000000 - s.count .. " updates")
  end,
}
