"""A campaign as JUnit XML: a test case for each trial."""

import re
from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tickguard.hil.campaign.folder import Folder
from tickguard.hil.campaign.summary import Summary, headline

# An invalid or unobservable trial is neither a pass nor a failure of the governor.
TAGS = {"fail": "failure", "invalid": "skipped", "unobservable": "skipped"}
PROPERTIES = ("robot", "fingerprint", "governor", "board", "firmware", "policy", "seed", "shard")
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit(folder: Folder, summary: Summary) -> str:
    root = Element("testsuites")
    suite = SubElement(root, "testsuite", name=f"tickguard campaign: {summary['robot']}")
    properties = SubElement(suite, "properties")
    for name in (*PROPERTIES, "upper_bound"):
        if summary[name] is not None:
            SubElement(properties, "property", name=name, value=str(summary[name]))
    replays = {failure["trial"]: failure["replay"] for failure in summary["failures"]}
    for number, result in sorted(folder.results.items()):
        trial = result.trial
        kinds = "+".join(sorted(fault.kind for fault in trial.played)) or "no_fault"
        name = f"{number}: {trial.name or ' '.join(trial.faults)}"
        case = SubElement(suite, "testcase", classname=f"campaign.{kinds}", name=name)
        if tag := TAGS.get(result.verdict):
            note = SubElement(case, tag, message=f"{result.verdict}: {result.reason}")
            note.text = "\n".join([*result.failures.values(), replays.get(number) or ""]).strip()
    if not summary["passed"] and not summary["violations"]:
        case = SubElement(suite, "testcase", classname="campaign", name="the campaign as a whole")
        SubElement(case, "failure", message=" ".join(headline(summary)))
    counts = Counter(element.tag for element in suite.iter())
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    suite.attrib |= {name: str(counts[tag]) for name, tag in totals.items()}
    indent(root)
    text = NOT_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'
