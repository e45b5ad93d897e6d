"""deploy/release, on a binary that is already built."""

import hashlib
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from servers import REPOSITORY

PICAS = os.environ.get("PICAS_BIN", REPOSITORY / "target/debug/picas")


def release(binary, folder):
    environment = os.environ | {"PICAS_BIN": str(binary)}
    return subprocess.run([REPOSITORY / "deploy/release", folder], env=environment, capture_output=True, text=True)


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


class Release(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.work / "release"

    def test_it_holds_a_binary_a_chart_a_bill_of_materials_and_their_checksums(self):
        result = release(PICAS, self.folder)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(output("sha256sum", "--check", "SHA256SUMS", cwd=self.folder).count(": OK"), 3)

        (chart,) = self.folder.glob("*.tgz")
        self.assertEqual(output("helm", "template", chart).count("\nkind: Deployment\n"), 3)

        (path,) = self.folder.glob("*.cdx.json")
        binary = self.folder / path.name.removesuffix(".cdx.json")
        self.assertEqual(output(binary, "--version"), output(PICAS, "--version"))

        bill = json.loads(path.read_text())
        picas = bill["metadata"]["component"]
        self.assertEqual(picas["hashes"][0]["content"], hashlib.sha256(binary.read_bytes()).hexdigest())
        crates = {component["name"]: component for component in bill["components"]}
        self.assertEqual(crates["tokio"]["licenses"], [{"expression": "MIT"}])
        self.assertNotIn("picas-harness", crates)
        needs = {entry["ref"]: entry["dependsOn"] for entry in bill["dependencies"]}
        self.assertIn(crates["picas-lobby"]["bom-ref"], needs[picas["bom-ref"]])
        self.assertNotIn(crates["ring"]["bom-ref"], needs[picas["bom-ref"]])

    def test_a_binary_of_another_version_is_refused(self):
        other = self.work / "picas"
        other.write_text("#!/bin/sh\necho picas 0.0.1\n")
        other.chmod(0o755)
        result = release(other, self.folder)
        self.assertEqual(result.returncode, 1)
        self.assertIn("The binary is picas 0.0.1", result.stderr)
        self.assertFalse(self.folder.exists())
