-- The first check takes no lock, so it can see an object that is still being built.
--
-- The outcome is the least that a thread read from it. A compiler may move
-- the stores of a constructor as the broken version does; volatile forbids it.
local function publish_early(s) s.built = true; s.value = 42 end
local function publish_last(s) s.value = 42; s.built = true end

local function singleton(name, flag, build, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { built = flag, value = 0, mu = lab.mutex(), got = lab.array(2, 0) },
    actors = { user = function(s, id)
      if not s.built then
        s.mu:lock()
        if not s.built then build(s) end
        s.mu:unlock()
      end
      s.got[id] = s.value
    end },
    outcome = function(s) return math.min(s.got[1], s.got[2]) end,
    allow = { "42" }, interesting = bug, expect = bug,
  }
end

return {
  singleton("published early", false, publish_early, { "0" }),
  singleton("published last", lab.volatile(false), publish_last),
}
