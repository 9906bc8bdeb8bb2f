-- The string library, but for patterns, and the spelling of strings.
local zero = 0
local numbers = { 0, -zero, 1, -1, 42, -42.7, 0.5, 1.5, 2.5, 1 / 3, 1e-5, 0.0001, 99999.4, 123456789, 1e15, 2 ^ 53, 2 ^ 63, 1e100, 1 / 0, -1 / 0, "12" }
for _, flags in ipairs { "", "-", "+", " ", "#", "0", "-0", "+0", "#0" } do
  for _, size in ipairs { "", "9", ".0", ".3", "12.5", "." } do
    for verb in ("diuoxXeEfgG"):gmatch(".") do
      local format, line = "%" .. flags .. size .. verb, {}
      for i, n in ipairs(numbers) do
        line[i] = (verb:find("[uoxX]") and tonumber(n) > 2 ^ 63) and "" or format:format(n)
      end
      show(format, table.concat(line, "|"))
    end
    for _, v in ipairs { "", "abc", "héllo", "a\0b", 1.5, 1e15, ("long\0"):rep(30) } do try(string.format, "%" .. flags .. size .. "s|", v) end
    for _, c in ipairs { 65, 200, 0, 321 } do try(string.format, "%" .. flags .. size .. "c|", c) end
  end
end
for _, format in ipairs { "%", "%%", "100%%%d", "%y", "%5%", "%ld", "%100d", "%.100f", "%------d", "%d %d", "%v", "%*d", "%F", "%a", "a\0%d", "" } do
  try(string.format, format, 1)
end
for _, v in ipairs { true, {}, "x", 'q"\\\n\r\0\1\200', 1e100 } do
  try(string.format, "%s", v) try(string.format, "%d", v) try(string.format, "%q", v)
end
try(string.format, "%s", nil) try(string.format, "%s") try(string.format) try(string.format, 12, 3)

for _, s in ipairs { "", "a", "héLLo\0\255", 12345, 0.25 } do
  show(string.len(s), string.upper(s), string.lower(s), string.reverse(s), string.byte(s))
  for _, i in ipairs { -100, -3, -1, 0, 1, 2, 2.9, "3", 100, 2 ^ 40 } do
    show(string.sub(s, i), string.byte(s, i))
    if i ~= 2 ^ 40 then show(string.rep(s, i)) end
    for _, j in ipairs { -100, -2, -1, 0, 1, 3, 100 } do show(string.sub(s, i, j), string.byte(s, i, j)) end
  end
end
try(string.char) try(string.char, 0, 65, 255, "66") try(string.char, 256) try(string.char, -1)
try(string.rep) try(string.rep, "x") try(string.sub, "x") try(string.len, {}) try(string.rep, "", 1e8) try(string.rep, "ab", 2, ",")
try(function() return ("x"):rep({}) end)
try(function() return ("x"):nothing() end)
try(function() return setmetatable({}, { __index = string }):rep(2) end)
try(string.byte, ("x"):rep(9000), 1, -1)

show("\a\b\f\n\r\t\v\\\"\'\0\1\65\0659\255\q\
x", 'a"b', [[
first]], [[

]], [==[a]]b]=]c]==], [[\n]], #"é", "a" < "B", "a" < "ab", "" < "a", "\200" > "a")
--[==[ a long
comment ]] ]==] show("after") --[ short
for _, source in ipairs { "return [[a\r\nb\n\rc\rd]]", "return 'a\\\r\nb'", "return [[\r\nx]]", "\r\n\r\nerror('line')", "return 1 -- end",
  "return\f1\v", "--[==x\nreturn 2", "--[=\nreturn 3" } do
  try(function() return assert(loadstring(source, "=source"))() end)
end
for _, source in ipairs { "return '\\256'", "return 1e", "return 1..2", "return 3x", "return 0x", "x = 'a\nb'", "break", "goto x", "::x::",
  "x = = 1", "return return", "f(", "x = }", "function f() return ... end", "a.b:c = 1", "x = 1 != 2", "x", "--[[ open", "x = [[ open", "x = [=x" } do
  show(source, loadstring(source) == nil)
end
show(getmetatable("").__index == string, ("x").len == string.len, ("x")[1], #"abc" + 1)
