"""Campaign files as people save and type them."""

import json

import pytest
from nct_tune import TuneError
from nct_tune.lustre import campaign_file
from nct_tune.lustre.campaign_file import Action, Campaign

CLEAN = """{
  "actions": [
    {
      "options": [
        {"osc": {"max_pages_per_rpc": 1024,
                 "max_dirty_mb": 1024, "checksums": 0}}
      ],
      "hints": {"nct_max_hole": "4K"},
      "benchmarks": [{"cmd": "ior -w -o 'a b'"}],
      "post": {"revert": true}
    }
  ]
}
"""
CHANGES = {"hints.nct_max_hole": "4K", "osc.checksums": "0"}
CHANGES |= {"osc.max_dirty_mb": "1024", "osc.max_pages_per_rpc": "1024"}
EXPECTED = Campaign([Action([CHANGES], ["ior -w -o 'a b'"], revert=True)])
SERVERS = """{
  "servers": {"mds": ["mds1"], "oss": ["oss1", "root@oss2"]},
  "actions": [{
    "options": [{"oss": {"obdfilter.*.brw_size": 16, "osd-ldiskfs.*.read_cache_enable": 0},
                 "mds": {"mds.MDS.mdt.threads_max": 128}}],
    "benchmarks": [{"cmd": "mdtest"}]
  }]
}
"""
ON_SERVERS = {"mds.MDS.mdt.threads_max": "128", "obdfilter.*.brw_size": "16"}
ON_SERVERS |= {"osd-ldiskfs.*.read_cache_enable": "0"}
HOSTS = {"mds": ["mds1"], "oss": ["oss1", "root@oss2"]}
WITH_SERVERS = Campaign([Action([ON_SERVERS], ["mdtest"])], HOSTS)


@pytest.fixture
def read(tmp_path):
    def read(data):
        (tmp_path / "c.json").write_bytes(data if isinstance(data, bytes) else data.encode())
        return campaign_file.read(tmp_path / "c.json")

    return read


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be")),
        CLEAN.replace("\n", "\r\n\r\n").replace("  ", "\t"),
        CLEAN.replace("max_dirty_mb", " Max dirty MB").replace('"osc"', '"OSC"'),
        CLEAN.replace('mb": 1024', 'mb": " 1 GB"').replace(": 0", ": false"),
        CLEAN.replace(": 1024", ": 1024.0").replace(": 0", ': "Off"').replace("true", '"Yes"'),
        CLEAN.replace("ior -w", " ior   -w").replace('"revert": true', ""),
        campaign_file.to_json(EXPECTED),
    ],
    ids=lambda _: "",
)
def test_all_spellings_give_one_campaign(read, data):
    assert read(data) == EXPECTED


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('"osc"', '"ost"', 5, "'ost' is no key of an option"),
        ('"checksums"', '"max dirty mb"', 6, "stands twice"),
        ('"checksums"', '"rpc_stats"', 6, "no setting that could be restored"),
        ('"checksums"', '"a;reboot"', 6, "no name of a setting"),
        (": 0", ': "$(reboot)"', 6, "no value for checksums"),
        (": 0", ": null", 6, "a number or some text"),
        (": 0", ": NaN", 6, "a number or some text"),
        ('mb": 1024', 'mb": "1,024"', 6, "no value"),
        ('mb": 1024', 'mb": "16 32"', 6, "no value"),
        ('"4K"', json.dumps('" nct_stats="x'), 8, "cannot hold quotes"),
        ('"4K"}', '"4K",}', 8, "not JSON"),
        ('"hints"', '// mine\n"hints"', 8, "not JSON"),
        ('"cmd"', '"command"', 9, "only: cmd"),
        ("'a b'", "'a b", 9, "no closing quotation"),
        ("'a b'", "a > log", 9, "write sh -c"),
        ("""[{"cmd": "ior -w -o 'a b'"}]""", "[]", 9, "a list of 1 to 200"),
        (""""benchmarks": [{"cmd": "ior -w -o 'a b'"}],""", "", 3, '"benchmarks" is missing'),
        ("true", '"maybe"', 10, "true or false"),
        ('"actions"', '"version": 2, "actions"', 2, "only version 1"),
    ],
)
def test_an_error_names_its_line(read, old, new, line, words, ending):
    with pytest.raises(TuneError, match=f"c.json:{line}: .*{words}"):
        read(CLEAN.replace(old, new).replace("\n", ending))


@pytest.mark.parametrize(
    "data",
    [
        SERVERS,
        SERVERS.replace('"oss"', '" OSS"').replace("MDS.mdt.threads_max", "mds.MDT.Threads max "),
        SERVERS.replace('["oss1", "root@oss2"]', '" oss1, root@oss2 oss1"'),
        SERVERS.replace(": 16", ': "16 MB"').replace(": 0", ': "off"').replace("\n", "\r\n"),
        campaign_file.to_json(WITH_SERVERS),
    ],
    ids=lambda _: "",
)
def test_all_spellings_give_the_same_servers_and_settings(read, data):
    assert read(data) == WITH_SERVERS


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('"mds": ["mds1"], ', "", 5, '"mds" has no hosts'),
        ('"mds": ["mds1"]', '"mgs": ["mds1"]', 2, "only: mds, oss"),
        ('["mds1"]', "[]", 2, "a list of 1 to 200"),
        ('["mds1"]', "true", 2, "names of hosts"),
        ("mds1", "-v", 2, "no list of nodes"),
        ("mds1", "a;b", 2, "no list of nodes"),
        ("brw_size", "readonly", 4, "may try on an OSS; only: ost.OSS"),
        ("*.brw_size", "scratch-OST0000.brw_size", 4, r"did you mean obdfilter.\*.brw_size"),
        ("brw_size", "brw_sise", 4, r"did you mean obdfilter.\*.brw_size"),
        ("mds.MDS.mdt.", "ost.OSS.ost.", 5, 'belongs under "oss"'),
        ("128", '"1 2"', 5, "no value for threads_max"),
    ],
)
def test_an_error_about_servers_names_its_line(read, old, new, line, words):
    with pytest.raises(TuneError, match=f"c.json:{line}: .*{words}"):
        read(SERVERS.replace(old, new))


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("", "not JSON"),
        ("[" * 100_000, "nested"),
        (" " * 2**21, "limit of 1 MiB"),
        (CLEAN.replace("a b", "\xe9").encode("latin-1"), ":9: this is not UTF-8"),
    ],
    ids=lambda _: "",
)
def test_what_is_no_campaign_is_refused(read, data, words):
    with pytest.raises(TuneError, match=words):
        read(data)
