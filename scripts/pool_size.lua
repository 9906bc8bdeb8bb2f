-- A task that holds a lock for a quarter of its time gains nothing from a fifth thread.
--
-- `lab poolsize` finds that count by itself. Shorten the time under the lock,
-- with `--set locked=1ms`, and a larger pool pays.
local alone, locked = lab.param("alone", "6ms"), lab.param("locked", "2ms")

return {
  mode = "throughput", duration = "500ms", threads = { 1, 2, 4, 8, 16 },
  state = { db = lab.mutex() },
  actors = { task = function(s)
    lab.sleep(alone)
    s.db:lock()
    lab.sleep(locked)
    s.db:unlock()
  end },
}
