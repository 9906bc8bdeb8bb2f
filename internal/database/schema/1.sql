-- Times are nanoseconds since 1970. Ids are never used twice.
CREATE TABLE run (
  id        INTEGER PRIMARY KEY AUTOINCREMENT,
  uid       TEXT NOT NULL UNIQUE,
  name      TEXT NOT NULL,
  mode      TEXT NOT NULL,
  status    TEXT NOT NULL,
  message   TEXT NOT NULL DEFAULT '',
  owner     TEXT,                       -- the lease of its supervisor, until it ends
  cancel    INTEGER NOT NULL DEFAULT 0, -- someone has asked its supervisor to stop it
  revision  INTEGER NOT NULL DEFAULT 0,
  records   INTEGER NOT NULL DEFAULT 0,
  log_lines INTEGER NOT NULL DEFAULT 0,
  log_bytes INTEGER NOT NULL DEFAULT 0,
  recommended_threads INTEGER NOT NULL DEFAULT 0,
  submitted INTEGER NOT NULL,
  started   INTEGER,
  updated   INTEGER NOT NULL,           -- once it has ended, when
  script    BLOB NOT NULL REFERENCES script,
  request   TEXT NOT NULL,
  machine   TEXT NOT NULL
);
CREATE INDEX run_name ON run (name);
CREATE INDEX run_status ON run (status);
CREATE INDEX run_script ON run (script);
CREATE INDEX run_owner ON run (owner) WHERE owner IS NOT NULL;

CREATE TABLE script (
  hash BLOB PRIMARY KEY NOT NULL,
  text TEXT NOT NULL
);

-- Each checkpoint replaces the last, so a long run takes no more room than a short one.
CREATE TABLE result (
  run   INTEGER PRIMARY KEY REFERENCES run ON DELETE CASCADE,
  brief TEXT NOT NULL, -- json without its parts that can be large, for lists
  json  TEXT NOT NULL
);

-- A row holds all the records, or all the lines of log, of one commit.
CREATE TABLE batch (
  run   INTEGER NOT NULL REFERENCES run ON DELETE CASCADE,
  kind  TEXT NOT NULL CHECK (kind IN ('records', 'log')),
  last  INTEGER NOT NULL, -- the position in the run of its last item, from 1
  count INTEGER NOT NULL,
  json  TEXT NOT NULL,
  PRIMARY KEY (run, kind, last)
);

CREATE VIEW runs AS
SELECT id, uid, name, mode, status, message, records,
  nullif(recommended_threads, 0) AS recommended_threads,
  strftime('%Y-%m-%d %H:%M:%f', submitted / 1e9, 'unixepoch') AS submitted,
  strftime('%Y-%m-%d %H:%M:%f', started / 1e9, 'unixepoch') AS started,
  strftime('%Y-%m-%d %H:%M:%f', CASE WHEN status NOT IN ('queued', 'running') THEN updated / 1e9 END, 'unixepoch') AS ended,
  json_extract(request, '$.file') AS file,
  json_extract(request, '$.seed') AS seed,
  json_extract(request, '$.params') AS params,
  json_extract(machine, '$.cpu_model') AS cpu_model,
  json_extract(machine, '$.cpus') AS cpus,
  json_extract(machine, '$.os') AS os,
  json_extract(machine, '$.arch') AS arch,
  json_extract(machine, '$.go_version') AS go_version,
  (SELECT json_extract(json, '$.state') FROM result WHERE result.run = id) AS state,
  (SELECT text FROM script WHERE hash = run.script) AS script
FROM run;

CREATE VIEW sets AS
SELECT run, s.key + 1 AS position,
  json_extract(s.value, '$.copies') AS copies,
  json_extract(s.value, '$.threads') AS threads,
  json_extract(s.value, '$.cycles') AS cycles,
  json_extract(s.value, '$.elapsed_ns') AS elapsed_ns,
  json_extract(s.value, '$.ns_per_cycle') AS ns_per_cycle,
  json_extract(s.value, '$.ops_per_sec') AS ops_per_sec
FROM result, json_each(result.json, '$.sets') AS s
WHERE s.type = 'object';

CREATE VIEW outcomes AS
SELECT run, s.key + 1 AS position,
  json_extract(o.value, '$.key') AS key,
  json_extract(o.value, '$.count') AS count,
  json_extract(o.value, '$.grade') AS grade,
  json_extract(o.value, '$.first_cycle') AS first_cycle
FROM result, json_each(result.json, '$.sets') AS s, json_each(s.value, '$.outcomes') AS o
WHERE o.type = 'object';

CREATE VIEW records AS
SELECT run, last - count + r.key + 1 AS position,
  json_extract(r.value, '$.value') AS value,
  coalesce(json_extract(r.value, '$.label'), '') AS label,
  json_extract(r.value, '$.cycle') AS cycle
FROM batch, json_each(batch.json) AS r
WHERE kind = 'records';

CREATE VIEW logs AS
SELECT run, last - count + l.key + 1 AS position, l.value AS line
FROM batch, json_each(batch.json) AS l
WHERE kind = 'log';
