---@meta
-- The lab table, for editors that use LuaLS. See docs/scripts.md.

lab = {}

---How many CPUs the run may use.
---@type integer
lab.cpus = 0

---How many threads the set has. Not for the top level.
---@type integer
lab.threads = 0

---A memory order, as in C. Left out, it is "seq_cst".
---@alias lab.Order "relaxed"|"acquire"|"release"|"acq_rel"|"seq_cst"

---@class lab.Atomic
---@operator add(integer): integer
---@operator sub(integer): integer
---@operator mul(integer): integer
---@operator mod(integer): integer
local Atomic = {}

---Adds n, and returns the new value.
---@param n integer
---@param order? lab.Order
---@return integer
function Atomic:add(n, order) end

---Stores v, and returns the old value.
---@generic T: integer|boolean
---@param v T
---@param order? lab.Order
---@return T
function Atomic:swap(v, order) end

---Stores new if the value is old, and returns whether it was.
---@param old integer|boolean
---@param new integer|boolean
---@param order? lab.Order
---@return boolean
function Atomic:cas(old, new, order) end

---As `cas`, but returns the value that it found.
---@param old integer|boolean
---@param new integer|boolean
---@param order? lab.Order
---@return integer|boolean
function Atomic:compare_exchange(old, new, order) end

---As `add`, but returns the old value.
---@param n integer
---@param order? lab.Order
---@return integer
function Atomic:fetch_add(n, order) end

---@param order? "relaxed"|"acquire"|"seq_cst"
---@return integer|boolean
function Atomic:load(order) end

---@param v integer|boolean
---@param order? "relaxed"|"release"|"seq_cst"
function Atomic:store(v, order) end

---A plain load, which can be part of a data race.
---@return integer|boolean
function Atomic:load_plain() end

---A plain store, which can be part of a data race.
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
---@operator len: integer
local Chan = {}

---@param v integer|true true is sent as 1
function Chan:send(v) end

---Waits for a value. Once the channel is closed and empty, returns 0 and false.
---@return integer v, boolean ok
function Chan:recv() end

---@param v integer|true true is sent as 1
---@return boolean sent
function Chan:trysend(v) end

---Returns 0 and false where recv would wait.
---@return integer v, boolean ok
function Chan:tryrecv() end

function Chan:close() end

---@class lab.Cond
local Cond = {}

---Unlocks the mutex, waits to be woken, and locks it again.
---@param mutex lab.Mutex
function Cond:wait(mutex) end

---Wakes the thread that has waited longest, if there is one.
function Cond:signal() end

---Wakes every thread that waits.
function Cond:broadcast() end

---@class lab.WaitGroup
local WaitGroup = {}

---@param n integer may be negative
function WaitGroup:add(n) end

function WaitGroup:done() end

---Waits until the counter is 0.
function WaitGroup:wait() end

---@class lab.Semaphore
local Semaphore = {}

function Semaphore:acquire() end

---@return boolean acquired
function Semaphore:tryacquire() end

---Returns a permit that some thread has acquired.
function Semaphore:release() end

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

---Declares a Go condition variable.
---@return lab.Cond
function lab.cond() end

---Declares a Go wait group.
---@param count? integer 0 if left out
---@return lab.WaitGroup
function lab.waitgroup(count) end

---Declares a semaphore whose permits are all free.
---@param permits integer
---@return lab.Semaphore
function lab.semaphore(permits) end

---Declares n fields or records alike, indexed from 1.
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

---Go's select. A channel receives, { channel, value } sends, and nil or false is never
---chosen. A last duration, such as "10ms", or "default" gives up.
---@param ... lab.Chan|[lab.Chan, integer]|string|false|nil
---@return integer case the position of the argument that was chosen
---@return integer v what it received, or 0
---@return boolean ok whether it received a value
function lab.select(...) end

---@param ... integer two or more
---@return integer
function lab.band(...) end

---@param ... integer two or more
---@return integer
function lab.bor(...) end

---@param ... integer two or more
---@return integer
function lab.bxor(...) end

---@param a integer
---@return integer
function lab.bnot(a) end

---@param a integer
---@param count integer at least 0
---@return integer
function lab.shl(a, count) end

---Keeps the sign, as Go's >> does on an int64.
---@param a integer
---@param count integer at least 0
---@return integer
function lab.shr(a, count) end

---A memory barrier, which is a full one unless it has a weaker order.
---@param order? "acquire"|"release"|"acq_rel"|"seq_cst"|"dmb_st"|"isb"
function lab.fence(order) end

---Lets other threads run.
function lab.yield() end

---Idles for n turns of an empty loop, or for one.
---@param n? integer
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
---@field model? "sc"|"tso"|"arm"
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
