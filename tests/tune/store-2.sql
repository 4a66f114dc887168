-- A store of format 2, with made-up speeds.
BEGIN TRANSACTION;
CREATE TABLE campaigns (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
        plan TEXT NOT NULL, machine TEXT NOT NULL, software TEXT NOT NULL);
CREATE TABLE measures (
        trial INTEGER NOT NULL REFERENCES trials, operation TEXT NOT NULL, speed REAL NOT NULL,
        deviation REAL NOT NULL, unit TEXT NOT NULL);
INSERT INTO "measures" VALUES(2,'write',99000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(2,'read',198000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(3,'write',128000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(3,'read',256000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(4,'write',100000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(4,'read',200000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(5,'write',130000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(5,'read',260000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(6,'write',101000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(6,'read',202000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(7,'write',132000000.0,1000000.0,'B/s');
INSERT INTO "measures" VALUES(7,'read',264000000.0,1000000.0,'B/s');
CREATE TABLE merged (shard TEXT PRIMARY KEY);
INSERT INTO "merged" VALUES('0f-7');
CREATE TABLE originals (
        node TEXT NOT NULL, parameter TEXT NOT NULL, value TEXT NOT NULL,
        PRIMARY KEY (node, parameter));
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
INSERT INTO "series" VALUES(1,'rpcs','2026-12-26T09:11:07+00:00','2026-12-26T09:11:07+00:00','["n1", "n2"]');
CREATE TABLE snapshots (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, taken TEXT NOT NULL, settings TEXT NOT NULL);
INSERT INTO "snapshots" VALUES(1,'as delivered','2026-12-26T09:11:07+00:00','{"osc.scratch.max_dirty_mb": "32", "osc.scratch.max_rpcs_in_flight": "8"}');
INSERT INTO "snapshots" VALUES(2,'','2026-12-26T09:11:07+00:00','{"osc.scratch.max_dirty_mb": "32", "osc.scratch.max_rpcs_in_flight": "8"}');
INSERT INTO "snapshots" VALUES(3,'','2026-12-26T09:11:07+00:00','{"osc.scratch.max_dirty_mb": "32", "osc.scratch.max_rpcs_in_flight": "32"}');
CREATE TABLE trials (
        id INTEGER PRIMARY KEY, series INTEGER NOT NULL REFERENCES series,
        snapshot INTEGER NOT NULL REFERENCES snapshots, action INTEGER NOT NULL,
        round INTEGER NOT NULL, changes TEXT NOT NULL, hints TEXT NOT NULL, command TEXT NOT NULL,
        started TEXT NOT NULL, verdict TEXT NOT NULL, problem TEXT NOT NULL);
INSERT INTO "trials" VALUES(1,1,2,1,1,'{"osc.max_rpcs_in_flight": "512"}','{}','ior -w -r','2026-12-26T09:00:00+00:00','skipped','Lustre refused osc.max_rpcs_in_flight=512 on n1, which has 8');
INSERT INTO "trials" VALUES(2,1,2,1,1,'{}','{}','ior -w -r','2026-12-26T09:00:00+00:00','ok','');
INSERT INTO "trials" VALUES(3,1,3,1,1,'{"osc.max_rpcs_in_flight": "32"}','{}','ior -w -r','2026-12-26T09:00:00+00:00','ok','');
INSERT INTO "trials" VALUES(4,1,2,1,2,'{}','{}','ior -w -r','2026-12-26T09:00:00+00:00','ok','');
INSERT INTO "trials" VALUES(5,1,3,1,2,'{"osc.max_rpcs_in_flight": "32"}','{}','ior -w -r','2026-12-26T09:00:00+00:00','ok','');
INSERT INTO "trials" VALUES(6,1,2,1,3,'{}','{}','ior -w -r','2026-12-26T09:00:00+00:00','ok','');
INSERT INTO "trials" VALUES(7,1,3,1,3,'{"osc.max_rpcs_in_flight": "32"}','{}','ior -w -r','2026-12-26T09:00:00+00:00','ok','');
CREATE INDEX results_of_run ON results (run);
CREATE INDEX samples_of_result ON samples (result);
CREATE INDEX measures_of_trial ON measures (trial);
COMMIT;
PRAGMA application_id = 1313035380;
PRAGMA user_version = 2;
