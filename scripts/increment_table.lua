-- What one contended cycle costs as threads are added. One state lives through all sets.
return {
  cycles = 20000,
  threads = "1,2,3,4,5,6,7,8,9,10,12,16,32",
  state = { count = 0 },
  actors = { function(s) lab.increment(s.count) end },
}
