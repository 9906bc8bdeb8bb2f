-- The work of the Phaser baseline.
return { duration = "1s", state = { count = 0 }, actors = { function(s) s.count = s.count + 1 end } }
