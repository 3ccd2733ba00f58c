"""Find the third-party modules that a script needs but the autograder does not have.

An import statement alone is not an error: it may be optional, or in a function that is
never called. Each one is confirmed by a run in which importing that module fails.
"""

from handout.check.crashes import diagnose_third_party_import
from handout.check.findings import Category, Code, Finding
from handout.check.probes import ProbeError, run_probe
from handout.check.runner import Script
from handout.check.source import find_third_party_imports

INPUT_TEXTS = {
    "feature.py": "1\ta good film . \n0\tbad acting . \n",
    "lr.py": "1\t1:1\t2:1\t3:1\n0\t4:1\t5:1\t6:1\n",
}


def find_missing_module(script: Script, dictionary: dict[str, int]) -> str:
    """Run the script on a tiny input; return the module it cannot import, or ""."""
    try:
        run_probe(script, [INPUT_TEXTS[script.path.name]] * 3, dictionary, 1)
    except ProbeError as error:
        return error.args[0].missing_name
    return ""


def probe_imports(
    script: Script, dictionary: dict[str, int]
) -> tuple[Script, list[Finding]]:
    """Report each third-party module without which the script fails.

    The returned script can import those modules, so that the other checks still run.
    Its other third-party imports fail, as on the autograder.
    """
    blocked = frozenset(find_third_party_imports(script.path))
    if not blocked:
        return script, []
    required = []
    while True:
        script = script._replace(blocked_modules=blocked)
        name = find_missing_module(script, dictionary)
        if name not in blocked:
            break
        required.append(name)
        blocked -= {name}
    findings = [
        Finding(
            Code.THIRD_PARTY_IMPORT,
            f"it fails when {module} is not installed",
            diagnose_third_party_import(module),
            Category.EXECUTION,
        )
        for module in required
        if module != name  # not installed here either, so the next run reports it
    ]
    return script, findings
