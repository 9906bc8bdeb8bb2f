return { state = fields(), actors = { idle }, cylces = 1 } --> refused: cylces is not a key of a workload; did you mean cycles\?
---
return { state = fields(), actors = { idle }, idle } --> refused: only named keys
---
return { state = fields(), actors = { idle }, name = 3 } --> refused: name must be a string
---
return { state = fields(), actors = { idle }, name = " " } --> refused: name cannot be empty
---
return { state = fields(), actors = { idle }, mode = "Stress" } --> refused: did you mean stress\?
---
return { state = fields(), actors = { idle }, cycles = 0 } --> refused: at least 1, not 0
---
return { state = fields(), actors = { idle }, cycles = 1.5 } --> refused: whole number
---
return { state = fields(), actors = { idle }, cycles = "10" } --> refused: whole number
---
return { state = fields(), actors = { idle }, duration = 5 } --> refused: with a unit
---
return { state = fields(), actors = { idle }, duration = "5" } --> refused: with a unit
---
return { state = fields(), actors = { idle }, duration = "0s" } --> refused: more than 0
---
return { state = fields(), actors = { idle }, every = "-1s" } --> refused: not a duration
---
return { state = fields(), actors = { idle }, threads = 0 } --> refused: at least 1
---
return { state = fields(), actors = { idle }, threads = -1 } --> refused: no count
---
return { state = fields(), actors = { idle }, threads = {} } --> refused: threads must be
---
return { state = fields(), actors = { idle }, threads = { 1, 2.5 } } --> refused: 2.5 is no count
---
return { state = fields(), actors = { idle }, threads = "1-1000000000000" } --> refused: 4,096 threads
---
return { state = fields(), actors = { idle }, threads = 4097 } --> refused: 4,096 threads
---
return { state = fields(), actors = { idle }, fresh = 1 } --> refused: true or false
---
return { state = fields(), actors = { idle }, mode = "stress", fresh = false } --> refused: stress mode cannot honour fresh
---
return { state = fields(), actors = { idle }, mode = "stress", every = "1ms" } --> refused: stress mode cannot honour every
---
return { state = fields(), actors = { idle }, mode = "throughput", fresh = true } --> refused: throughput mode cannot honour fresh
---
return { state = fields(), actors = { idle }, mode = "throughput", outcome = { "x" } } --> refused: throughput mode cannot honour outcome
---
return { state = fields(), actors = { idle }, mode = "throughput", end_of_cycle = idle } --> refused: throughput mode cannot honour end_of_cycle
---
return { state = fields(), actors = { idle }, mode = "throughput", forbid = { "1" } } --> refused: throughput mode cannot honour forbid
---
return { state = fields(), actors = { idle }, before = true } --> refused: before must be a function
---
return { state = fields(), actors = { idle }, outcome = "x" } --> refused: a list of field names
---
return { state = fields(), actors = { idle }, outcome = {} } --> refused: a list of field names
---
return { state = fields(), actors = { idle }, outcome = { "flga" } } --> refused: did you mean s.flag\?
---
return { state = fields(), actors = { idle }, outcome = { "mu" } } --> refused: has no value
---
return { state = fields(), actors = { idle }, outcome = function() end } --> refused: returns nothing
---
return { state = fields(), actors = { idle }, outcome = function(s) s.x = 1; return 1 end } --> refused: may only read
---
return { state = fields(), actors = { idle }, outcome = function(s) return s.n:add(1) end } --> refused: may only read
---
return { state = fields(), actors = { idle }, outcome = function(s) if s.flag then return 1, 2 end return 1 end } --> refused: value 2 that outcome returns
---
return { state = fields(), actors = { idle }, outcome = function() return "ok" end } --> refused: must be an integer
---
return { state = fields(), actors = { idle }, outcome = { "x", "y" }, forbid = { "0" } } --> refused: outcome gives 2
---
return { state = fields(), actors = { idle }, outcome = function(s) return s.x, s.y end, expect = { "0_0_0" } } --> refused: "0_0_0"
---
return { state = fields(), actors = { idle }, outcome = { "x" }, allow = { "01" } } --> refused: plain integers
---
return { state = fields(), actors = { idle }, outcome = { "x", "y" }, allow = { "0_ 1" } } --> refused: plain integers
---
return { state = fields(), actors = { idle }, outcome = { "flag" }, interesting = { "true" } } --> refused: 1 for true
---
return { state = fields(), actors = { idle }, outcome = function(s) return s.x > 0 end, forbid = { "2" } } --> refused: is a boolean
---
return { state = fields(), actors = { idle }, outcome = { "x" }, forbid = "1" } --> refused: a list of keys
---
return { state = fields(), actors = { idle }, outcome = { "x" }, forbid = { ["1"] = true } } --> refused: a list of keys
---
return { state = fields(), actors = { idle }, outcome = { "x" }, allow = { "1" }, forbid = { "1" } } --> refused: cannot also be allowed
---
return { actors = { idle }, state = { x = 0.5 } } --> refused: state.x must be a 64-bit integer
---
return { actors = { idle }, state = { x = {} } } --> refused: declare a lab.array
---
return { actors = { idle }, state = { x = lab.mutex } } --> refused: not a function
---
return { actors = { idle }, state = { 0 } } --> refused: needs a name
---
return { actors = { idle }, state = { x = lab.atomc(0) } } --> refused: did you mean lab.atomic\?
---
return { actors = { idle }, state = { x = lab.atomic() } } --> refused: one integer or boolean
---
return { actors = { idle }, state = { x = lab.volatile(lab.atomic(0)) } } --> refused: one integer or boolean
---
return { actors = { idle }, state = { x = lab.chan(-1) } } --> refused: at least 0
---
return { actors = { idle }, state = { x = lab.chan(1e9) } } --> refused: 1,048,576
---
return { actors = { idle }, state = { x = lab.array(0, 0) } } --> refused: at least 1
---
return { actors = { idle }, state = { x = lab.array(2) } } --> refused: lab.array\(n, field\)
---
return { actors = { idle }, state = { x = lab.array(2000, lab.array(2000, 0)) } } --> refused: past the limit
---
return { actors = { idle }, state = { x = lab.array(2, 0, { paded = true }) } } --> refused: padded = true
---
return { actors = { idle }, state = { x = lab.array(1e12, 0) } } --> refused: 1,048,576
---
return { actors = { idle }, state = { x = lab.array(2 ^ 20, 0), y = 0 } } --> refused: state.y takes the state past the limit of 1,048,576
---
return 1 --> refused: the script returns 1
---
return {} --> refused: needs actors
---
return { actors = idle } --> refused: a list or a named table
---
return { actors = {} } --> refused: actors is empty
---
return { actors = { idle, copies = 1 } } --> refused: not a mix
---
return { actors = { idle, nil, idle } } --> refused: without gaps
---
return { actors = { "idle" } } --> refused: must be a function
---
return { actors = { { idle, copy = 1 } } } --> refused: unknown key "copy"
---
return { actors = { { idle, copies = 0 } } } --> refused: at least 1
---
return { actors = { idle, idle }, threads = 2049 } --> refused: 4,096 threads
---
return { idle } --> refused: item 1 of the suite
---
return mth.floor(1) --> refused: did you mean math\?
---
return math.flor(1) --> refused: did you mean math.floor\?
---
return io.open("x") --> refused: cannot reach files
---
return { actors = } --> refused: syntax error
---
return {
  { name = "first", cycles = 1, actors = { idle } },
  { name = "second",
    cycles = 0, --> refused: in workload "second"
    actors = { idle } },
  { name = "third", cycles = 2, actors = { idle } },
}
---
local w = { actors = { idle } }
w.treads = 2 --> refused: did you mean threads\?
return w
---
return { actors = { idle, idel } } --> refused: idel is not defined; did you mean idle\?
---
local function way() return { actors = { idle }, mode = stress } end --> refused: put quotes around text
return way()
---
local first, second = actor(idle), actor(idle)
return { first, secnod } --> refused: did you mean second\?
---
return { name = ("x"):rep(4097), actors = { function() end } } --> refused: 4,096 bytes
