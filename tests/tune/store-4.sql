-- A store of format 4, with made-up speeds.
BEGIN TRANSACTION;
CREATE TABLE campaigns (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
        plan TEXT NOT NULL, machine TEXT NOT NULL, software TEXT NOT NULL);
CREATE TABLE comparisons (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
        setup TEXT NOT NULL, machine TEXT NOT NULL);
CREATE TABLE measures (
        trial INTEGER NOT NULL REFERENCES trials, operation TEXT NOT NULL, speed REAL NOT NULL,
        deviation REAL NOT NULL, unit TEXT NOT NULL);
CREATE TABLE merged (shard TEXT PRIMARY KEY);
CREATE TABLE originals (
        node TEXT NOT NULL, parameter TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (node, parameter));
CREATE TABLE passes (
        comparison INTEGER NOT NULL REFERENCES comparisons, contender TEXT NOT NULL,
        pattern TEXT NOT NULL, direction TEXT NOT NULL, collective INTEGER NOT NULL,
        verdict TEXT NOT NULL, problem TEXT NOT NULL, fills_range INTEGER, bytes INTEGER NOT NULL,
        seconds REAL NOT NULL);
CREATE TABLE results (
        id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
        cell TEXT NOT NULL, contender TEXT NOT NULL, verdict TEXT NOT NULL, problem TEXT NOT NULL,
        bytes_per_call INTEGER NOT NULL);
CREATE TABLE runs (
        id INTEGER PRIMARY KEY, campaign INTEGER NOT NULL REFERENCES campaigns,
        scenario TEXT NOT NULL, kind TEXT NOT NULL, round INTEGER NOT NULL, mpi TEXT NOT NULL,
        started TEXT NOT NULL, command TEXT NOT NULL, library TEXT NOT NULL,
        messages TEXT NOT NULL);
CREATE TABLE samples (
        result INTEGER NOT NULL REFERENCES results, bytes INTEGER NOT NULL, seconds REAL NOT NULL,
        passes INTEGER NOT NULL, cut_short INTEGER NOT NULL);
CREATE TABLE series (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
        nodes TEXT NOT NULL);
CREATE TABLE snapshots (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, taken TEXT NOT NULL, settings TEXT NOT NULL);
CREATE TABLE trials (
        id INTEGER PRIMARY KEY, series INTEGER NOT NULL REFERENCES series,
        snapshot INTEGER NOT NULL REFERENCES snapshots, action INTEGER NOT NULL,
        round INTEGER NOT NULL, changes TEXT NOT NULL, hints TEXT NOT NULL, command TEXT NOT NULL,
        started TEXT NOT NULL, verdict TEXT NOT NULL, problem TEXT NOT NULL);
CREATE TABLE servers (
        series INTEGER NOT NULL REFERENCES series, role TEXT NOT NULL, host TEXT NOT NULL);
INSERT INTO "snapshots" VALUES(1,'','2026-12-31T08:00:00+00:00','{}');
INSERT INTO "series" VALUES(1,'run','2026-12-31T08:00:00+00:00','2026-12-31T08:01:00+00:00','["n1"]');
INSERT INTO "series" VALUES(2,'threads','2026-12-31T09:00:00+00:00','2026-12-31T09:01:00+00:00','["n1"]');
INSERT INTO "servers" VALUES(2,'mds','mds1');
INSERT INTO "trials" VALUES(1,1,1,1,1,'{}','{}','mdtest','2026-12-31T08:00:00+00:00','ok','');
INSERT INTO "trials" VALUES(2,2,1,1,1,'{}','{}','mdtest','2026-12-31T09:00:00+00:00','ok','');
INSERT INTO "trials" VALUES(3,2,1,1,1,'{"mds.MDS.mdt.threads_max": "128"}','{}','mdtest','2026-12-31T09:00:30+00:00','ok','');
INSERT INTO "measures" VALUES(1,'whole run',0.25,0.0,'runs/s');
INSERT INTO "measures" VALUES(2,'file creation',2000.0,10.0,'ops/s');
INSERT INTO "measures" VALUES(3,'file creation',3000.0,10.0,'ops/s');
CREATE INDEX results_of_run ON results (run);
CREATE INDEX samples_of_result ON samples (result);
CREATE INDEX measures_of_trial ON measures (trial);
COMMIT;
PRAGMA application_id = 1313035380;
PRAGMA user_version = 4;
