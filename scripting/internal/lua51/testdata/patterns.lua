-- Patterns: chosen ones, then random ones, well formed or not.
local function all(subject, pattern)
  show(subject, pattern, pcall(string.find, subject, pattern))
  try(string.match, subject, pattern)
  try(string.gsub, subject, pattern, "<%0|%1>")
  try(function()
    local found = {}
    for a, b in string.gmatch(subject, pattern) do found[#found + 1] = a .. "," .. tostring(b) end
    return table.concat(found, ";")
  end)
end
local subject = "THE (quick (brown)) fox_1 = 'a''b', 0x1F\t\0\200 ]-^$"
for _, pattern in ipairs { "", "^", "$", "^$", "%b()", "%b''", "%f[%w]%w+", "%f[%W]", "%f[%z]", "()o()", "(%w+) = (%p)(.-)%2", "%s*", "[%]-]", "[]]", "[^]]+",
  "[a-]", "[%a_][%w_]*", "((%u)(%u))", "%z.", "[\128-\255]", "%x+", "%c", "%L+", "^^", "$$", "a\0b", "%", "[", "[^", "(", ")", "%1", "(%1)", "%0", "%b(", "%f", "%g",
  ("(.)"):rep(33), 1 } do
  all(subject, pattern)
end
for init = -5, 6 do
  show(init, ("abc"):find("", init)) show(("abc"):find("c", init, true)) show(("abc"):match("^.", init)) show(("a.c"):find(".", init, 1))
end
for _, with in ipairs { "", "%%", "%", "%2", "%a", "%1%1", 1.5, true, { a = 1, b = false, c = "C" }, { a = {} }, string.upper, function() end,
  function(c) return c == "b" and 1e15 end, function() return true end, setmetatable({}, { __index = function(_, k) return k .. k end }) } do
  for _, most in ipairs { -1, 0, 2, 9 } do try(string.gsub, "abc d", "%w", with, most) end
  try(string.gsub, "abc", "()(b)", with)
  try(string.gsub, 123, "", with)
end
show(#(("x"):rep(300000):match("(.-)$")), ("ab"):rep(100000):find("^[ab]*$"))

local seed = 1
local function pick(list)
  seed = seed * 16807 % 2147483647
  return list[seed % #list + 1]
end
local function join(parts)
  local text = ""
  for _ = 1, pick { 1, 2, 3, 4, 5, 6, 8 } do text = text .. pick(parts) end
  return text
end
for _ = 1, 3000 do
  all(join { "a", "b", "ab", "(", ")", " ", "1", "-", "]" },
    join { "a", "b", ".", "%a", "%d", "%S", "[ab]", "[^a]", "[", "]", "*", "+", "-", "?", "(", ")", "(.)", "(a*)", "()", "^", "$", "%1", "%b()", "%f[a]", "%" })
end
