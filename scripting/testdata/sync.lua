-- A select says which case it took, and what that received.
return both(function(s)
  local case, v, ok = lab.select(s.ch, "default")
  assert(case == 2 and v == 0 and not ok)
  case, v, ok = lab.select(s.ch, "10us")
  assert(case == 2 and v == 0 and not ok)
  case, v, ok = lab.select(s.ch, { s.ch, 7 })
  assert(case == 2 and v == 0 and not ok and #s.ch == 1)
  case, v, ok = lab.select(nil, s.flag and s.ch, s.ch, "0s")
  assert(case == 3 and v == 7 and ok and #s.ch == 0)
  s.ch:close()
  case, v, ok = lab.select(s.ch, "default")
  assert(case == 1 and v == 0 and not ok)
  assert(lab.select({ s.flag and s.ch, 1 }, "default") == 2)
end)
---
-- Selects of every size find their one ready case.
return { state = { c = lab.array(9, lab.chan(1)), never = lab.chan() }, actors = { function(s)
  local c, never = s.c, s.never
  for i = 1, 9 do
    assert(lab.select({ never, 0 }, { c[i], i }) == 2)
    local case, v = lab.select(c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9])
    assert(case == i and v == i)
    assert(lab.select({ never, 0 }, { never, 0 }, { c[i], i }, "default") == 3)
    case, v = lab.select(never, never, never, never, c[i], "1s")
    assert(case == 5 and v == i)
    assert(lab.select(never, c[1], c[2], { c[i], i }) == 4 and c[i]:recv() == i)
  end
  assert(lab.select(c[1], c[2], c[3], c[4], c[5], c[6], c[7], c[8], c[9], "1us") == 10)
end } }
---
return both(function(s) s.ch:close(); lab.select({ s.ch, 1 }, "default") end) --> failed: send on s.ch, which is closed
---
return { state = { c = lab.array(2, lab.chan()) }, actors = { function(s, id)
  lab.select(s.c[1], s.c[id + 2]) --> failed: index 3 is out of range
end } }
---
return both(function(s) lab.select(s.flag and s.ch) end) --> failed: would wait for ever
---
return actor(function(s) lab.select() end) --> refused: needs a channel
---
return actor(function(s) lab.select("default", s.ch) end) --> refused: must be the last argument
---
return actor(function(s) lab.select(s.ch, "defualt") end) --> refused: or "default"
---
return actor(function(s) lab.select(s.ch, 10) end) --> refused: case 2 of lab.select must be a channel.*not an integer
---
return actor(function(s) lab.select(s.mu) end) --> refused: not s.mu, a lab.mutex
---
return actor(function(s) lab.select({ s.ch }) end) --> refused: \{ channel, value \}
---
return actor(function(s) s.x = #s.mu end) --> refused: an array, a channel or a constant table
---
return { state = fields(), actors = { function(s) s.ch:send(5) end }, outcome = function(s) return #s.ch, lab.threads end, allow = { "1_1" } }
---
return { state = fields(), actors = { idle }, outcome = { "ch" } } --> refused: list "#ch"
---
local function check(s)
  assert(s.sem:tryacquire())
  s.sem:acquire()
  assert(not s.sem:tryacquire())
  s.sem:release()
  assert(s.sem:tryacquire())
  s.wg:add(2); s.wg:done(); s.wg:add(-2); s.wg:wait()
  s.c:signal(); s.c:broadcast()
end
local function state() return { sem = lab.semaphore(2), wg = lab.waitgroup(1), c = lab.cond() } end
return { { state = state(), actors = { check } }, { state = state(), actors = { idle }, after = check } }
---
return { state = { sem = lab.semaphore(1) }, actors = { function(s) s.sem:release() end } } --> failed: no permit is held
---
return { state = { sem = lab.semaphore() }, actors = { idle } } --> refused: write lab.semaphore\(permits\)
---
return { state = { wg = lab.waitgroup(-1) }, actors = { idle } } --> refused: at least 0
---
return { state = { wg = lab.waitgroup() }, actors = { function(s) s.wg:done() end } } --> failed: already 0
---
return { state = { wg = lab.waitgroup(1) }, actors = { function(s) s.wg:add(2^32) end } } --> failed: add to s.wg
---
return { state = { wg = lab.waitgroup(1) }, actors = { function(s) s.wg:add(-2) end } } --> failed: add of -2 to s.wg, which takes its counter below 0
---
return { state = { wg = lab.waitgroup(1) }, actors = { idle }, before = function(s) s.wg:wait() end } --> failed: would wait for ever
---
return { state = { c = lab.cond(), mu = lab.mutex() }, actors = { function(s) s.c:wait(s.mu) end } } --> failed: s.mu, which is not locked
---
return { state = { c = lab.cond(), mu = lab.mutex() }, actors = { idle }, after = function(s) s.c:wait(s.mu) end } --> failed: would wait for ever
---
return { state = { c = lab.cond() }, actors = { function(s) s.c:wait() end } } --> refused: write s.c:wait\(mutex\)
---
return { state = { c = lab.cond(), n = 0 }, actors = { function(s) s.c:wait(s.n) end } } --> refused: the lab.mutex that the thread holds
---
-- Bits, on constants and on values that only the run knows.
local function bits(one)
  assert(lab.band(12 * one, 10) == 8 and lab.bor(12 * one, 10, 1) == 15 and lab.bxor(12 * one, 10) == 6 and lab.bnot(one) == -2)
  assert(lab.shl(one, 62) == 2^62 and lab.shl(one, 63) < 0 and lab.shl(1, 63 + one) == 0)
  assert(lab.shr(-8 * one, 1) == -4 and lab.shr(-1, 99 * one) == -1 and lab.shr(2^40 * one, 38) == 4)
end
return both(function(s) bits(1); bits(s.x + 1) end)
---
return actor(function(s, id) assert(lab.band(0x7fffffffffffffff, id) == 1) end)
---
return actor(function(s) s.x = lab.band(s.x, 0xffffffffffffffff) end) --> refused: set the top bit with lab.shl
---
return both(function(s) s.y = lab.shl(1, s.x - 1) end) --> failed: negative count -1
---
return hook(function(s) s.x = lab.bor(2^60, 1) end) --> failed: cannot hold exactly
---
return actor(function(s) s.x = lab.band(s.flag, 1) end) --> refused: must be an integer, not a boolean
---
-- lab.threads is that of each set.
return {
  cycles = 3, threads = "1,3", fresh = true, state = { n = lab.atomic(0) },
  actors = { function(s) s.n = lab.threads end, { idle, copies = 1 } },
  end_of_cycle = function(s) lab.count(s.n .. "_" .. lab.threads) end,
  end_of_set = function(_, set) assert(lab.threads == set.threads) end,
  allow = { "2_2", "4_4" },
}
---
return { cycles = 1, threads = 3, actors = { idle }, before = function() assert(lab.threads == 3) end }
---
return { threads = "1,2", actors = { idle }, before = function() print(lab.threads) end } --> failed: sets of several sizes
---
local n = lab.threads --> refused: not known at the top level
return actor(idle)
---
return both(function(s)
  s.n:store(1, "release"); lab.fence("acquire"); lab.fence("release")
  assert(s.n:add(1, "relaxed") == 2 and s.n:swap(5, "acq_rel") == 2 and s.n:cas(5, 6, "acquire"))
  s.m:store(s.n:load("acquire"), s.flag and "seq_cst" or "relaxed")
  assert(s.m:load("relaxed") == 6)
end)
---
return actor(function(s) s.n:load("release") end) --> refused: s.n:load cannot have the order "release"; write "relaxed", "acquire" or "seq_cst"
---
return actor(function(s) lab.fence("relaxed") end) --> refused: cannot have the order
---
return hook(function(s) s.n:store(1, "acquire") end) --> failed: cannot have the order "acquire"
---
return { actors = { idle }, model = "x86" } --> refused: is not a model
---
-- Two threads take turns on one condition, each waiting with a lock of its own.
return { cycles = 200, threads = 2, fresh = true, state = { c = lab.cond(), turn = lab.atomic(1), locks = { lab.mutex(), lab.mutex() } },
  actors = { function(s, id)
    local own, other = s.locks[id], s.locks[3 - id]
    for _ = 1, 3 do
      own:lock()
      while s.turn ~= id do s.c:wait(own) end
      own:unlock()
      other:lock(); s.turn = 3 - id; s.c:broadcast(); other:unlock()
    end
  end } }
---
-- A true that is sent as a signal arrives as 1.
return both(function(s)
  s.ch:send(true)
  assert(s.ch:trysend(true) and s.ch:recv() == 1 and s.ch:recv() == 1)
  assert(lab.select({ s.ch, true }) == 1 and s.ch:recv() == 1)
  lab.spin()
end)
---
return hook(function(s) s.ch:send(false) end) --> failed: must be an integer, not false
---
return actor(function(s) if s.ch:tryrecv() then s.x = 1 end end) --> refused: write local v, ok = s.ch:tryrecv\(\)
---
return actor(function(s) while lab.select(s.ch, "default") do end end) --> refused: position of the case
---
return actor(function(s) lab.select { s.ch, "default" } end) --> refused: the cases of lab.select are its arguments
---
return actor(function(s) s.x = s.ch:len() end) --> refused: its length is #s.ch
---
return actor(function(s) s.x = bit.band(s.x, 1) end) --> refused: for bits, call lab.band
---
return hook(function(s) s.x = bit32.band(s.x, 1) end) --> failed: for bits, call lab.band
---
local cond = lab.cond(lab.mutex()) --> refused: name its mutex in each wait
---
-- An outcome may list the length of a channel.
return { cycles = 1, state = { c = lab.array(2, lab.chan(2)) }, actors = { function(s) s.c[2]:send(7) end },
  outcome = { "#c[1]", "#s.c[2]" }, allow = { "0_1" } }
---
return { state = fields(), actors = { idle }, outcome = { "#a" } } --> refused: only a channel has a length that changes
