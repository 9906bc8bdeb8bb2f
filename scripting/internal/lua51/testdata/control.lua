-- Assignment, scope, errors, metamethods and environments.
local function id(...) return ... end
do local a, b, c = 1, 2, 3 a, b, c = c, a, b show(a, b, c) a, b = b show(a, b) a = 1, show("extra") end
do local t, i = {}, 1 i, t[i] = 2, "x" t[i], i = "y", 3 show(t[1], t[2], i) t.a, t.a = 1, 2 show(t.a) end
do local t = { 1 } local u = t t, t[1] = {}, 5 show(u[1], t[1]) end
do local a, b = 1, false a = (id(7) or b) and a show(a) a = b or id(nil) or a show(a) end
show((function(a, b) local c = 5 b = id(a + b, c) return a, b, c end)(1, 2))
do local f = function() return "outer" end local f = function() return f end show(f()()) end
do local function f(n) return n == 0 and "done" or f(n - 1) end show(f(3)) end
do local stale = { 1, 2, 3 } end
for k in function(s, c) show(s, c) end do show(k) end
for k, v in id(id)(next, { 8 }) do show(k, v) end
for i = "1", "3", "2" do show(i) end
for i = 1, 0.5, -0.25 do local j = i i = 9 show(j) end
try(function() for _ = 1, {} do end end) try(function() for _ = nil, 1 do end end) try(function() for _ in 5 do end end)

local made = {}
local i = 0
repeat local x = i i = i + 1 made[i] = function() x = x + 10 return x end until (function() return x == 2 end)()
while true do do local y = i made[4] = function() return y end if y then break end end end
for j = 5, 9 do if j then local z = j made[j] = function() return z + j end if j == 6 then break end end end
do local a, b, c, d, e, f, g, h = 91, 92, 93, 94, 95, 96, 97, 98 end
for _, f in ipairs(made) do show(f(), f()) end
for _ = 1, 2 do while false do end repeat if nil then show("dead") end until true show("live") end

do
  local n, kept = 0, nil
  local function get() return n end
  try(function() local v = 7 kept = function() v = v + 1 return v end n = 1 local _ = nil + 1 end)
  show(xpcall(function() try(error) n = n + 1 error({ code = 4 }) end, function(e) return e.code, "dropped" end))
  n = n + 5
  show(get(), kept(), kept())
end
local function raise(...) error(...) end
local function relay(...)
  raise(...)
end
for level = 0, 3 do try(relay, "level", level) try(relay, 12.5, level) try(relay, true, level) end
try(function() return raise("tail", 2) end) try(error) try(error, "100%d") try(error, nil) try(pcall) try(pcall, 5) try(pcall, pcall, error, "x")
try(assert) try(assert, false) try(assert, nil, "50%s") try(assert, false, {}) try(assert, 1, 2, 3) try(function() assert(false, 12) end)
try(xpcall, error) try(xpcall, id, id, "ignored") try(xpcall, nil, id) show((xpcall(error, error)))
local up
for _, f in ipairs { function() missing() end, function() missing.x = 1 end, function() up.x.y = 1 end, function() local t = {} return t.a.b end,
  function() local t = {} t:m() end, function() up:m() end, function() local t = {} t[1]() end, function() return id() .. "x" end, function() return "a" .. up .. "b" end,
  function() return 1 < up end, function() return {} <= {} end, function() ("x").y = 1 end, function() return string.nothing(1) end, function() math.floor(up) end,
  function() local a, b = 1, 2 a.x, b = 1, 2 end, function() function up.f() end end } do
  try(f)
end

local function depth(n) if n == 0 then return 0 end return 1 + depth(n - 1) end
local function loop(n) if n == 0 then return "end" end return loop(n - 1) end
local function nest(n) return n == 0 or select(2, assert(pcall(nest, n - 1))) end
show(depth(16000), loop(100000), nest(150), (pcall(nest, 300))) try(depth, -1) show(depth(10))
show(xpcall(function() return depth(-1) end, id))

local meta = {}
for _, event in ipairs { "add", "sub", "mul", "div", "mod", "pow", "concat", "call", "index", "lt", "eq" } do
  meta["__" .. event] = function(a, b) show(event, a, b) return event, "dropped" end
end
meta.__unm, meta.__tostring, meta.__newindex = function() return "unm" end, function() return "object" end, show
local a, b = setmetatable({}, meta), setmetatable({}, meta)
show(a + 1, "2" + a, "x" - a, 2 * a, a / b, a % "3", 2 ^ a, -a, 1 .. 2 .. a .. 3 .. 4, a.k, a < b, a >= b, a == b, a ~= b, a == 1, tostring(a), a(5))
a.k = 1 print(a, nil, 1e15, true)
local function blame() error("the caller's", 2) end
local blaming = setmetatable({}, { __mul = blame, __add = blame, __concat = blame, __index = blame })
try(function() return blaming * 2 end) try(function() return "1" + blaming end) try(function() return blaming .. "" end) try(function() return blaming.x end)
for _, source in ipairs { "x" .. ("*x"):rep(1000), ("x/("):rep(90) .. "'010'" .. (")"):rep(90), ("x%7+("):rep(90) .. "1" .. (")"):rep(90),
  "2.5%0.1" .. ("*x"):rep(50) } do
  show(assert(loadstring("local x = 1.001 return " .. source))())
end
local cycle = {} setmetatable(cycle, { __index = cycle, __newindex = cycle })
try(function() return cycle.x end) try(function() cycle.x = 1 end)
local locked = setmetatable({}, { __metatable = "locked" })
show(getmetatable(locked), getmetatable(1)) try(setmetatable, locked, {}) try(setmetatable, 1, {}) try(setmetatable, {}) try(tostring) try(type)
local proxy = newproxy(true) getmetatable(proxy).__len = function() return 3 end show(#proxy, #newproxy(proxy), type(newproxy()))
local class = { inner = {} } function class.inner:get(x) return self == class.inner, x end show(class.inner:get(4))

local function reads() return value end
show(setfenv(reads, { value = 3 })(), getfenv(reads).value, getfenv() == _G, getfenv(0) == _G, getfenv(print) == _G, _VERSION)
show((function() setfenv(1, { value = 4 }) return value, (function() return value end)() end)())
show((function() (function() setfenv(2, { value = 5 }) end)() return value end)())
try(setfenv, print, {}) try(getfenv, -1) try(getfenv, 99) try(setfenv, reads)
local pieces = { "return ", 1, " + ..." }
show(load(function() return table.remove(pieces, 1) end)(2)) try(load, function() return {} end) try(load, "x")
try(loadstring("error('x')")) try(loadstring("\nerror('x')")) try(loadstring("error('x')", "@file")) try(loadstring("error('x')", "name")) try(loadstring(""))
show(collectgarbage("count") > 0, collectgarbage()) try(collectgarbage, "x")

for c in ("aAbBcCdDeFgGhHIjklmMnpPrRStTuUVwWxXyYzZ%Q"):gmatch(".") do
  show(c, (os.date("!%" .. c, 0):gsub("UTC", "GMT")), (os.date("!<%" .. c .. ">%", 1709993045):gsub("UTC", "GMT")))
end
local date = os.date("!*t", 1709993045)
show(date.year, date.month, date.day, date.hour, date.min, date.sec, date.wday, date.yday, date.isdst)
show(os.time { year = 2020, month = 14, day = "3" }, os.time(os.date("*t", 86400)), os.difftime(9, 4), type(os.clock()), os.date("", 0))
try(os.time, { year = 2020 })
