-- Coroutines.
local create, resume, yield, wrap, status = coroutine.create, coroutine.resume, coroutine.yield, coroutine.wrap, coroutine.status
local co
co = create(function(...)
  show(status(co), coroutine.running() == co, select(2, pcall(coroutine.running)) == co, ...)
  local a, b, c = yield()
  show(a, b, c)
  local d = yield(1, nil)
  show(d, resume(co))
  show(resume(create(function() return status(co), resume(co) end)))
  return yield(nil)
end)
show(status(co), coroutine.running(), type(co))
show(resume(co, 1, nil)) show(resume(co, "only")) show(resume(co, 4, 5, 6)) show(status(co)) show(resume(co, 7, 8)) show(status(co), resume(co))
show(resume(create(function() end)))

local get
local failing = create(function() local kept = 7 get = function() return kept end yield() kept = 8 error({}) end)
resume(failing) show(get()) show(resume(failing)) show(get(), status(failing))
show(resume(create(function() local _ = nil .. "x" end)))
show(resume(create(function() error("outer", 2) end)))
show(resume(create(function() local function f() return 1 + f() end f() end)))

local once = wrap(function() error("inside") end)
try(function() once() end) try(function() once() end) try(wrap(function() error({}) end)) try(wrap(function() error() end))
show(coroutine.running())
try(create) try(create, print) try(wrap, 1) try(resume, 1) try(status) try(yield)

for _, body in ipairs {
  function() return pcall(yield, 1) end,
  function() return pcall(function() yield(1) end) end,
  function() return setmetatable({}, { __index = function() return yield(1) end }).x end,
  function() for _ in function() yield(1) end do end end,
  function() table.sort({ 1, 2 }, function() yield(1) end) end,
  function() return (("x"):gsub(".", yield)) end,
  function() try(error, "caught") return yield(2) end,
  function() return setmetatable({}, { __call = function() return yield(3) end })() end,
} do
  show(resume(create(body)))
end

local function walk(n) if n > 0 then walk(n - 1) yield(n) walk(n - 1) end end
for n in wrap(function() for m in wrap(function() walk(3) end) do yield(m * 2) end end) do show(n) end
local sum = 0
for n in wrap(function() for i = 1, 10000 do yield(i) end end) do sum = sum + n end
show(sum, select("#", wrap(function(...) return yield(...) end)(unpack({}, 1, 3000))))
local shared = wrap(function() for i = 1, 3 do yield(i) end end)
show(shared(), select(2, pcall(shared)), wrap(function() return shared() end)())
