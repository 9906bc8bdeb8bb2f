-- Operators and conversions, over every pair of awkward values.
local zero = 0
-- Powers and logarithms may differ from C's in their last bits.
local function rounded(x) return x ~= x and x or ("%.9g"):format(x) end
local values = { 0, -zero, 1, -1, 2, 3, -7, 10, 0.5, -2.5, 0.1, 1 / 3, 30, 255, 1e14, 1e15, 123456789012345, 2 ^ 53,
  2 ^ 63, 1e100, 1e-5, 1e-4, 1 / 0, -1 / 0, "10", "010", "0x10", " 5 ", "1e2", "x", "", true, {}, print }
local operators = {
  function(a, b) return a * b end, function(a, b) return a / b end, function(a, b) return a % b end,
  function(a, b) return rounded(a ^ b) end, function(a, b) return a .. b end, function(a, b) return a < b end,
  function(a, b) return a >= b end, function(a, b) return a == b end,
  function(a, b) return a + b + 0 end, function(a, b) return a - b + 0 end,
}
for _, a in ipairs(values) do
  try(function() return -a end)
  try(function() return #a end)
  try(function() for i = a, a do return i + 0 end end)
  for _, b in ipairs(values) do
    for _, operator in ipairs(operators) do show(a, b, pcall(operator, a, b)) end
  end
end

for _, numeral in ipairs { "1e6", "1E+2", "1e", "e1", ".5", "5.", ".", "-.5e-1", "+3", "- 3", "--3", "0010", "09", "0x", "0X1f",
  "-0x10", "0x1p4", "0x.8", "0b1", "0o7", "1_000", "0x1_0", "1 2", "\t7\n", "\v7\f\r", "inf", "-Infinity", "1e999", "1e-999",
  "0xffffffffffffffffff", "9007199254740993", "1,5", "1f", "ff", "zz", "777", " 11 ", "" } do
  show(numeral, tonumber(numeral), tonumber(numeral, 16), tonumber(numeral, 8), tonumber(numeral, 36), tonumber(numeral, 2))
end
try(tonumber) try(tonumber, nil) try(tonumber, "1", 1) try(tonumber, 11, 2) try(tonumber, {}, 16)

show(0010, 00.5, 09, 0x10, 0XfF, 1e3, 1E-3, .5, 5., 3e+2, 1e999, -1e999, 0xffffffffffffffff, 100000000000000000000)
show(2 ^ 3 ^ 2, -2 ^ 2, 2 ^ -1, 7 % -3, -7 % 3, 5.5 % 2, 1 - 2 - 3, 1 .. 2, 1e15 .. "", 2 ^ 31 .. "", 0.1 + 0.2, 1e15 + 0.5)
for n = -22, 22 do show(n, 10 ^ n == tonumber("1e" .. n), math.log10(tonumber("1e" .. n)) == n) end
for n = 1, 200 do
  local x = n / 7
  show(rounded(math.log(x)), rounded(math.exp(x - 99)), rounded(x ^ (1 / 3)), rounded(1.1 ^ n), math.floor((n * n) ^ 1.5))
end
show(8 ^ (1 / 3) == 2, 27 ^ (1 / 3) == 3, (2 ^ 0.5) ^ 2 == 2)
for n = 0, 70 do show(n, ("%.0f %.0f"):format(2 ^ n, 7 ^ (n % 19)), math.floor(math.log(2 ^ n) / math.log(2))) end

for _, x in ipairs { 0, -zero, 1, -1, 0.5, -0.25, 2.75, 10, "4", 1 / 0, -1 / 0, "x" } do
  for _, name in ipairs { "abs", "ceil", "floor", "sqrt", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh",
    "exp", "log", "log10", "deg", "rad", "frexp", "modf", "min", "max" } do
    show(name, x, pcall(math[name], x))
  end
  for _, y in ipairs { 0, 2, -3, 0.5 } do
    for _, name in ipairs { "atan2", "pow", "fmod", "mod", "ldexp", "min", "max" } do show(name, x, y, pcall(math[name], x, y)) end
  end
end
show(math.pi, math.huge, -math.huge, math.huge == 1 / 0)
try(math.max) try(math.random, 0) try(math.random, 3, 2) try(math.random, 1, 2, 3) try(math.random, 4, 4) try(math.random, 1.9)
