---@meta
-- The lab table, for editors that use LuaLS. See docs/scripts.md.

lab = {}

---How many CPUs the run may use.
---@type integer
lab.cpus = 0

---@class lab.Atomic
---@operator add(integer): integer
---@operator sub(integer): integer
---@operator mul(integer): integer
---@operator mod(integer): integer
local Atomic = {}

---Adds n, and returns the new value.
---@param n integer
---@return integer
function Atomic:add(n) end

---Stores v, and returns the old value.
---@generic T: integer|boolean
---@param v T
---@return T
function Atomic:swap(v) end

---Stores new if the value is old, and returns whether it was.
---@param old integer|boolean
---@param new integer|boolean
---@return boolean
function Atomic:cas(old, new) end

---A sequentially consistent load.
---@return integer|boolean
function Atomic:load() end

---A sequentially consistent store.
---@param v integer|boolean
function Atomic:store(v) end

---A load with no ordering.
---@return integer|boolean
function Atomic:load_plain() end

---A store with no ordering.
---@param v integer|boolean
function Atomic:store_plain(v) end

---@class lab.Mutex
local Mutex = {}

function Mutex:lock() end

function Mutex:unlock() end

---@return boolean locked
function Mutex:trylock() end

---@class lab.RWMutex: lab.Mutex
local RWMutex = {}

function RWMutex:rlock() end

function RWMutex:runlock() end

---@class lab.Chan
local Chan = {}

---@param v integer
function Chan:send(v) end

---Waits for a value. Once the channel is closed and empty, returns 0 and false.
---@return integer v, boolean ok
function Chan:recv() end

---@param v integer
---@return boolean sent
function Chan:trysend(v) end

---Returns 0 and false where recv would wait.
---@return integer v, boolean ok
function Chan:tryrecv() end

function Chan:close() end

---Declares a field with sequentially consistent loads and stores.
---@generic T: integer|boolean
---@param start T
---@return T
function lab.volatile(start) end

---Declares a volatile field that also has atomic methods.
---@param start integer|boolean
---@return lab.Atomic
function lab.atomic(start) end

---Declares a Go mutex.
---@return lab.Mutex
function lab.mutex() end

---Declares a Go reader-writer lock.
---@return lab.RWMutex
function lab.rwmutex() end

---Declares a Go channel of integers.
---@param capacity? integer 0 if left out
---@return lab.Chan
function lab.chan(capacity) end

---Declares n fields alike, indexed from 1.
---@generic T
---@param n integer
---@param field T
---@param options? { padded: boolean } padded gives each element its own cache line
---@return T[]
function lab.array(n, field, options) end

---Adds one to a field, times times: by a load and a store, or atomically on an atomic.
---@param field integer|lab.Atomic a field of s, such as s.count
---@param times? integer
function lab.increment(field, times) end

---A full memory barrier.
function lab.fence() end

---Lets other threads run.
function lab.yield() end

---Idles for n turns of an empty loop.
---@param n integer
function lab.spin(n) end

---@param duration string with a unit, such as "1ms"
function lab.sleep(duration) end

---Returns an integer from lo to hi, following the run's seed.
---@param lo integer
---@param hi integer
---@return integer
function lab.random(lo, hi) end

---Adds one to an outcome. A boolean counts as "1" or "0". Not for actors.
---@param key lab.Key
function lab.count(key) end

---Stores a value for pollers. Not for actors.
---@param value number|boolean|string
---@param label? string
function lab.record(value, label) end

---Returns the value of `--set name=value`, in the default's type, or else the default. Not for actors.
---@generic T: number|boolean|string
---@param name string
---@param default T
---@return T
function lab.param(name, default) end

---@alias lab.Key string|integer|boolean

---@alias lab.Actor fun(s: table, id: integer)

---@class lab.Set
---@field copies integer
---@field threads integer
---@field cycles integer
---@field elapsed_ns integer
---@field ns_per_cycle number
---@field ops_per_sec number
---@field outcomes table<string, integer>

---@class lab.Run
---@field name string
---@field mode string
---@field sets lab.Set[]
---@field cycles integer
---@field outcomes table<string, integer>

---What a script returns, alone or in a list.
---@class lab.Workload
---@field name? string
---@field mode? "lockstep"|"stress"|"throughput"
---@field cycles? integer
---@field duration? string
---@field threads? integer|integer[]|string
---@field fresh? boolean
---@field every? string
---@field state? table<string, any>
---@field actors table<integer|string, lab.Actor|{ [1]: lab.Actor, copies: integer }>
---@field outcome? string[]|fun(s: table): ...: integer|boolean
---@field allow? lab.Key[]
---@field interesting? lab.Key[]
---@field forbid? lab.Key[]
---@field expect? lab.Key[]
---@field before? fun(s: table)
---@field end_of_cycle? fun(s: table, cycle: integer)
---@field end_of_set? fun(s: table, set: lab.Set)
---@field after? fun(s: table, run: lab.Run)
