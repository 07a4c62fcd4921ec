"""Reads what --json prints and what --metrics serves."""

import functools
import json
import re
import subprocess
import urllib.request
from pathlib import Path

from .paths import ROOT
from .process import TIMEOUT

OPEN_METRICS = "application/openmetrics-text; version=1.0.0"


def without_duplicates(pairs):
    assert len(dict(pairs)) == len(pairs), f"a member is repeated in {pairs}"
    return dict(pairs)


def json_lines(result, kind=None):
    """The lines of one type, or all. Fails unless the output is nothing but strict JSON."""
    text = result.out.encode(errors="surrogateescape").decode()
    assert not text or text.endswith("\n"), f"the last line is cut: {result}"
    lines = [json.loads(line, object_pairs_hook=without_duplicates)
             for line in text.split("\n")[:-1]]
    return [line for line in lines if kind in (None, line["type"])]


def json_table(result, name):
    """An aggregation's values by their keys, or by their one key."""
    rows = [(tuple(line["keys"].values()), line["value"])
            for line in json_lines(result, "aggregation") if line["name"] == name]
    return {keys[0] if len(keys) == 1 else keys: value for keys, value in rows}


def metrics_url(run):
    """Waits until a Running sonde has its probes live."""
    return run.wait_for(r"^sonde: serving (\S+)\n", "err")[1]


def fetch(url, accept="*/*", method="GET"):
    """The text at a URL on this machine, whatever proxy the environment names."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    request = urllib.request.Request(url, headers={"Accept": accept}, method=method)
    with opener.open(request, timeout=TIMEOUT) as response:
        return response.read().decode()


def scrape(url):
    """The samples by their names and labels, as they are written. None may come twice."""
    lines = re.findall(r"^([^#].*) (-?\d+)$", fetch(url, OPEN_METRICS), re.MULTILINE)
    return without_duplicates([(series, int(value)) for series, value in lines])


@functools.cache
def prometheus_program(name):
    """Debian's package is unpacked, not installed, since that would start its service."""
    unpack = [ROOT / "tools/debian-unpack", "bookworm", "prometheus"]
    return Path(subprocess.check_output(unpack, text=True).strip()) / "usr/bin" / name
