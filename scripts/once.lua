-- A once made of one compare-and-swap runs its function once, but lets others return before it has ended.
--
-- The fix is sync.Once: the losers wait on a mutex, and done is set only afterwards.
local function by_swap(once, f)
  if once.done:cas(false, true) then f() end
end

local function as_in_go(once, f)
  if once.done then return end
  once.mu:lock()
  if not once.done then
    f()
    once.done = true
  end
  once.mu:unlock()
end

local function setup(name, run_once, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { once = { done = lab.atomic(false), mu = lab.mutex() }, config = 0, saw = lab.array(2, 0) },
    actors = { function(s, id)
      run_once(s.once, function() s.config = 42 end)
      s.saw[id] = s.config
    end },
    outcome = function(s) return math.min(s.saw[1], s.saw[2]) end,
    allow = { "42" }, interesting = bug, expect = bug,
  }
end

return {
  setup("compare and swap", by_swap, { "0" }),
  setup("sync.Once", as_in_go),
}
