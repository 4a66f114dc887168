-- A store of format 1, with the scripted benchmark's speeds. Never change it.
BEGIN TRANSACTION;
CREATE TABLE campaigns (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, started TEXT NOT NULL, finished TEXT,
    plan TEXT NOT NULL, machine TEXT NOT NULL, software TEXT NOT NULL);
INSERT INTO "campaigns" VALUES(1,'grid','2026-12-25T19:07:54+00:00','2026-12-25T19:07:54+00:00','{"name": "grid", "directory": "/data", "mpis": [{"name": "a", "command": ["mpiexec", "-n", "{ranks}", "mpi-pattern-bench"]}], "contenders": [{"name": "peer", "mpi": "a", "hints": {}}, {"name": "nct", "mpi": "a", "hints": {"nct_ds_method": "adaptive", "speed8": "400", "speed64": "50"}}], "scenarios": [{"direction": "read", "cache": "warm", "target": "prefilled", "ranks": 1, "stripes": null, "cells": [{"name": "8/8", "data": 8, "hole": 8, "blocks": 1, "tuples": "0-8,8"}, {"name": "64/8", "data": 64, "hole": 8, "blocks": 1, "tuples": "0-64,8"}]}], "sampling": {"size": 134217728, "call_size": 30000000, "min_time": 0.03, "deadline": 0.1, "repeats": 2, "rounds": 1, "reruns": 1}}','{"host": "node"}','{}');
CREATE TABLE results (
    id INTEGER PRIMARY KEY, run INTEGER NOT NULL REFERENCES runs,
    cell TEXT NOT NULL, contender TEXT NOT NULL, verdict TEXT NOT NULL, problem TEXT NOT NULL,
    bytes_per_call INTEGER NOT NULL);
INSERT INTO "results" VALUES(1,1,'small read','peer','ok','',8);
INSERT INTO "results" VALUES(2,1,'large read','peer','ok','',4194304);
INSERT INTO "results" VALUES(3,2,'8/8','peer','ok','',8);
INSERT INTO "results" VALUES(4,2,'8/8','nct','ok','',8);
INSERT INTO "results" VALUES(5,2,'64/8','peer','ok','',64);
INSERT INTO "results" VALUES(6,2,'64/8','nct','ok','',64);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, campaign INTEGER NOT NULL REFERENCES campaigns,
    scenario TEXT NOT NULL, kind TEXT NOT NULL, round INTEGER NOT NULL, mpi TEXT NOT NULL,
    started TEXT NOT NULL, command TEXT NOT NULL, library TEXT NOT NULL, messages TEXT NOT NULL);
INSERT INTO "runs" VALUES(1,1,'warm reads','reference',0,'a','2026-12-25T19:07:54+00:00','mpiexec -n 1 mpi-pattern-bench --json --lean --fit-calls --overwrite --read --file=/data/nct-tune-20261225190754-1-25998.dat --cache=warm --target=prefilled --offset=hole --size=134217728 --call-size=1 --min-time=0.030000 --deadline=0.100000 --repeats=2 --setting=0:nct_ds_method=off --pattern=0-8,1048576 --pattern=0-4194304,0','scripted','');
INSERT INTO "runs" VALUES(2,1,'warm reads','grid',0,'a','2026-12-25T19:07:54+00:00','mpiexec -n 1 mpi-pattern-bench --json --lean --fit-calls --overwrite --read --file=/data/nct-tune-20261225190754-1-25998.dat --cache=warm --target=prefilled --offset=hole --size=134217728 --call-size=30000000 --min-time=0.030000 --deadline=0.100000 --repeats=2 --setting=0:nct_ds_method=off --setting=1:nct_ds_method=adaptive,speed8=400,speed64=50 --pattern=0-8,8 --pattern=0-64,8','scripted','');
CREATE TABLE samples (
    result INTEGER NOT NULL REFERENCES results, bytes INTEGER NOT NULL, seconds REAL NOT NULL,
    passes INTEGER NOT NULL, cut_short INTEGER NOT NULL);
INSERT INTO "samples" VALUES(1,1000000,0.01,1,0);
INSERT INTO "samples" VALUES(1,1000000,0.01,1,0);
INSERT INTO "samples" VALUES(2,1000000,0.01,1,0);
INSERT INTO "samples" VALUES(2,1000000,0.01,1,0);
INSERT INTO "samples" VALUES(3,1000000,0.01,1,0);
INSERT INTO "samples" VALUES(3,1000000,0.01,1,0);
INSERT INTO "samples" VALUES(4,1000000,0.0025,1,0);
INSERT INTO "samples" VALUES(4,1000000,0.0025,1,0);
INSERT INTO "samples" VALUES(5,1000000,0.01,1,0);
INSERT INTO "samples" VALUES(5,1000000,0.01,1,0);
INSERT INTO "samples" VALUES(6,1000000,0.02,1,0);
INSERT INTO "samples" VALUES(6,1000000,0.02,1,0);
CREATE INDEX results_of_run ON results (run);
CREATE INDEX samples_of_result ON samples (result);
COMMIT;
PRAGMA application_id = 1313035380;
PRAGMA user_version = 1;
