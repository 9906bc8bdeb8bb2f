-- The runs that one command submitted share a group.
ALTER TABLE run ADD COLUMN group_id TEXT NOT NULL DEFAULT '';
ALTER TABLE run ADD COLUMN kind TEXT NOT NULL DEFAULT 'lua';
-- An imported run was carried out elsewhere, so no poll is waiting for it.
ALTER TABLE run ADD COLUMN imported INTEGER NOT NULL DEFAULT 0;
-- These two are JSON. A finding can be large, so it is last in the row.
ALTER TABLE run ADD COLUMN key_format TEXT NOT NULL DEFAULT 'null';
ALTER TABLE run ADD COLUMN finding TEXT NOT NULL DEFAULT 'null';

-- Version 1 stored a suite under consecutive ids, so a run's id less its index is
-- the same throughout a suite. The uid of the first run names the group.
UPDATE run SET group_id = suite.first_uid
FROM (
  SELECT id, first_value(uid) OVER (
    PARTITION BY id - coalesce(request ->> 'index', 0), script, request -> 'seed' ORDER BY id
  ) AS first_uid
  FROM run
) AS suite
WHERE suite.id = run.id;

-- Only a supervisor raises the revision, so a result at revision 0 came from an import.
UPDATE run SET imported = 1
WHERE revision = 0 AND (SELECT brief ->> 'cpus' FROM result WHERE result.run = id) > 0;

CREATE INDEX run_group ON run (group_id);
CREATE INDEX run_local ON run (id) WHERE NOT imported;

DROP VIEW runs;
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
  (SELECT text FROM script WHERE hash = run.script) AS script,
  kind,
  group_id,
  json_extract(request, '$.package') AS package,
  (SELECT json_extract(brief, '$.schedules') FROM result WHERE result.run = id) AS schedules,
  (SELECT json_extract(brief, '$.skipped') IS TRUE FROM result WHERE result.run = id) AS skipped,
  nullif(finding, 'null') AS finding
FROM run;

CREATE VIEW workloads AS
SELECT run, w.key + 1 AS position,
  json_extract(w.value, '$.name') AS name,
  json_extract(w.value, '$.mode') AS mode,
  json_extract(w.value, '$.status') AS status,
  json_extract(w.value, '$.message') AS message,
  json_extract(w.value, '$.sets') AS sets
FROM result, json_each(result.json, '$.workloads') AS w;
