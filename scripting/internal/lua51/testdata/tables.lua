-- The table library, traversal, constructors and varargs.
local function dump(t)
  local line = {}
  for i = -2, 9 do line[#line + 1] = tostring(t[i]) end
  return table.concat(line, " ")
end
for position = -1, 6 do
  local t = { "a", "b", "c" }
  table.insert(t, position, "x") show(position, dump(t))
  t = { "a", "b", "c" }
  show(table.remove(t, position)) show(dump(t), #t)
  for last = 0, 4 do try(table.concat, { 1, 2.5, "c" }, ", ", position, last) show(unpack({ 1, nil, 3 }, position, last)) end
  try(select, position - 3, "a", "b", "c")
end
try(table.insert, {}) try(table.insert, {}, 1, 2, 3) try(table.insert, nil, 1) try(table.remove, {}) try(table.concat, { {} })
try(table.concat, { 1e15, 0.1 }, 0) try(table.concat, { [0] = "z", "a" }, "", 0) try(unpack, {}, 1, 1e7) try(unpack, { [0] = 1, [-1] = 2 }, -1, 0)
try(select, "#") try(select, "#", nil, nil) try(select, "x") try(select, "2", 1, 2) try(next, {}) try(next) try(ipairs) try(pairs, nil) try(table.sort, { 1, "a" })
show(table.maxn {}, table.maxn { 1, [7.5] = 1, [2 ^ 40] = 1, x = 1 }, table.getn { 1, 2 }, #{ 1, nil, 3 }, #{ nil }, #{ n = 1 }, select("#", unpack({}, 1, 7000)))
show(table.foreach({ 5 }, show), table.foreachi({ 5, 6, 7 }, function(i, v) return i == 2 and v or nil end))
show(rawequal({}, {}), rawequal("a", "a"), rawget({ 4 }, 1), rawset({}, 1, 2)[1], #setmetatable({ 1 }, { __len = function() return 9 end }))
try(rawset, {}, nil, 1) try(function() local t = {} t[0 / 0] = 1 end) try(function() return { [nil] = 1 } end)
local sparse = { [2e7] = 1, [1e9] = 2 }
show(sparse[2e7], sparse[1e9], #sparse, unpack(sparse, 2e7, 2e7))

local stack = { 1, 2, 3 }
stack[3] = nil
show(table.remove(stack), #stack) table.insert(stack, nil) table.insert(stack, 5) show(dump(stack))

-- Every key is visited once, whatever is removed on the way.
for _, remove in ipairs { function(t, k) t[k] = nil end, function(t, k) t[k] = nil return #t end, function(t, k) if k == 3 then table.remove(t) end end } do
  local t, visits = { 1, 2, 3, x = 1, y = 2, [0] = 3, [1.5] = 4, [true] = 5 }, 0
  for k in pairs(t) do visits = visits + 1 remove(t, k) end
  show(visits, (next(t)) == nil)
end

-- Equal items end up in Lua's order.
for n = 0, 40 do
  local t, names = {}, {}
  for i = 1, n do t[i] = { key = i * 7 % 5, name = i } end
  table.sort(t, function(a, b) return a.key < b.key end)
  for i = 1, n do names[i] = t[i].name end
  show(table.concat(names, " "), pcall(table.sort, names, function() return true end))
end
local words = { "b", "a", "C", "ab" }
table.sort(words, nil) show(unpack(words)) try(table.sort, words, 1)

function three() return 1, 2, 3 end
for _, n in ipairs { 0, 1, 19, 20, 48, 49, 50, 51, 60, 99, 100, 101, 26000 } do
  for _, tail in ipairs { "", "three()", "(three())", "...", "x = three()", "x = 1, y = 2, three(), 9", "three(), x = 4" } do
    if n < 1000 or tail == "..." then
      local t = assert(loadstring("return {" .. ("7,"):rep(n) .. tail .. "}"))("a", "b")
      show(n, tail, #t, t.x, t.y, t[1], unpack(t, n, n + 4))
    end
  end
end
local many = {}
for i = 1, 600 do many[i] = ("g%d = %d.5 t.k%d = 's%d' sum = sum + g%d + #t.k%d"):format(i, i, i, i, i, i) end
show(assert(loadstring("local t, sum = {}, 0 " .. table.concat(many, " ") .. " return sum, t.k600:upper(), g600"))())

local function old(...) return arg.n, arg[2] end
local function last(a, b, ...) return arg end
local function relay(...) return last(...) end
local function spread(a, ...) local b, c = ... a = ... return a, b, c, (...), select("#", ...), ... end
show(old(4, 5, nil)) show(relay(1, 2, 3).n) show(spread()) show(spread(1, 2)) show(spread(1, nil, 3, nil))
