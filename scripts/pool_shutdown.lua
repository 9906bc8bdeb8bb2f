-- Workers that select on jobs and on quit can leave with jobs still queued.
--
-- When both are ready, select takes either. The fix has no quit: the boss closes
-- the jobs, and a worker sees that only once it has had them all.
local JOBS = 2

local function pool(name, stop, next_job, bug)
  return {
    name = name, mode = "stress", threads = 2,
    state = { jobs = lab.chan(JOBS), quit = lab.chan(), done = lab.atomic(0) },
    actors = {
      boss = { copies = 1, function(s)
        for job = 1, JOBS do s.jobs:send(job) end
        stop(s)
      end },
      worker = function(s)
        while next_job(s) do s.done:add(1) end
      end,
    },
    outcome = { "done" },
    allow = { JOBS }, interesting = bug, expect = bug and { "1" },
  }
end

local function close_quit(s) s.quit:close() end
local function job_or_quit(s) return lab.select(s.jobs, s.quit) == 1 end

local function close_jobs(s) s.jobs:close() end
local function job_until_closed(s)
  local _, ok = s.jobs:recv()
  return ok
end

return {
  pool("close quit", close_quit, job_or_quit, { "0", "1" }),
  pool("close jobs", close_jobs, job_until_closed),
}
