-- A store of format 3, with made-up speeds.
BEGIN TRANSACTION;
CREATE TABLE campaigns (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
        plan TEXT NOT NULL, machine TEXT NOT NULL, software TEXT NOT NULL);
CREATE TABLE comparisons (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
        setup TEXT NOT NULL, machine TEXT NOT NULL);
INSERT INTO "comparisons" VALUES(1,'patterns','2026-12-31T07:17:06+00:00','2026-12-31T07:17:06+00:00','{"name": "patterns", "directories": ["/scratch"], "ranks": 2, "options": ["--size=1000000"], "contenders": [{"name": "romio", "launcher": ["mpiexec.mpich"], "program": ["mpi-app-bench.mpich"], "host": null}, {"name": "ompio", "launcher": ["mpiexec.openmpi"], "program": ["mpi-app-bench.openmpi"], "host": null}, {"name": "nct-mpich", "launcher": ["mpiexec.mpich"], "program": ["nct-run", "mpi-app-bench.mpich"], "host": "romio"}, {"name": "nct-openmpi", "launcher": ["mpiexec.openmpi"], "program": ["nct-run", "mpi-app-bench.openmpi"], "host": "ompio"}]}','{"host": "n1"}');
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
INSERT INTO "passes" VALUES(1,'romio','a','write',1,'ok','',1,1000000,0.01);
INSERT INTO "passes" VALUES(1,'romio','b','write',1,'ok','',0,1000000,0.01);
INSERT INTO "passes" VALUES(1,'romio','alone','write',0,'ok','',1,1000000,0.01);
INSERT INTO "passes" VALUES(1,'ompio','a','write',1,'ok','',1,1000000,0.005);
INSERT INTO "passes" VALUES(1,'ompio','b','write',1,'ok','',0,1000000,0.005);
INSERT INTO "passes" VALUES(1,'ompio','alone','write',0,'ok','',1,1000000,0.005);
INSERT INTO "passes" VALUES(1,'nct-mpich','a','write',1,'ok','',1,1000000,0.00125);
INSERT INTO "passes" VALUES(1,'nct-mpich','b','write',1,'ok','',0,1000000,0.02);
INSERT INTO "passes" VALUES(1,'nct-mpich','alone','write',0,'ok','',1,1000000,0.0001);
INSERT INTO "passes" VALUES(1,'nct-openmpi','a','write',1,'ok','',1,1000000,0.000625);
INSERT INTO "passes" VALUES(1,'nct-openmpi','b','write',1,'ok','',0,1000000,0.01);
INSERT INTO "passes" VALUES(1,'nct-openmpi','alone','write',0,'ok','',1,1000000,5.0e-05);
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
CREATE INDEX results_of_run ON results (run);
CREATE INDEX samples_of_result ON samples (result);
CREATE INDEX measures_of_trial ON measures (trial);
COMMIT;
PRAGMA application_id = 1313035380;
PRAGMA user_version = 3;
